# cmake -B build -DCMAKE_PREFIX_PATH=WHERE_TILEC_IS -DAPI=vulkan
cmake_minimum_required(VERSION 3.21)
project(scale C)

set(API vulkan CACHE STRING "cuda, hip, vulkan or opencl")
set(cuda_chips sm_80 sm_90a)
set(hip_chips gfx90a gfx942 gfx1100)
set(vulkan_chips vulkan1.2)
set(opencl_chips opencl)

find_package(Threads REQUIRED)
find_package(Tilec REQUIRED)
tilec_add_kernels(kernels SOURCES ../scale.mlir TARGETS ${${API}_chips} DEFINES N=512)

add_executable(scale ${API}.c)
target_link_libraries(scale PRIVATE kernels Threads::Threads)
