# A user's project. The tests copy it, and put examples' sources beside it.
cmake_minimum_required(VERSION 3.21)
project(outside C)

if(TILEC_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(Tilec GIT_REPOSITORY ${TILEC_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(Tilec)
else()
  find_package(Tilec 0.1 REQUIRED)
endif()

tilec_add_kernels(kernels SOURCES scale.mlir softmax.mlir TARGETS vulkan1.2
  OPTIONS @options --config settings.toml $<$<CONFIG:Debug>:-v>
)
tilec_add_kernels(products SOURCES matmul.mlir TARGETS gfx942 gfx1100 opencl
  DEFINES BK=16 VARIANTS ALIGN=16 "ALIGN=2 BM=32"
)

add_executable(scale vulkan.c)
target_link_libraries(scale PRIVATE kernels)

enable_testing()
tilec_add_golden_test(scale-code SOURCE scale.mlir TARGET vulkan1.2 GOLDEN goldens/scale.spv)
