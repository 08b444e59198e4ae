# One kernel and its launcher from a bare custom command. It needs only tilec on PATH.
cmake_minimum_required(VERSION 3.21)
project(scale C)

find_program(TILEC tilec REQUIRED)
find_package(Vulkan REQUIRED)

add_custom_command(OUTPUT scale.spv scale.json kernels.h
  COMMAND ${TILEC} ${CMAKE_CURRENT_SOURCE_DIR}/../scale.mlir -t vulkan1.2 -DN=512
          -o scale.spv --header kernels.h --depfile scale.d
  DEPENDS ${TILEC}
  DEPFILE scale.d
  VERBATIM
)

add_executable(scale ../c/vulkan.c kernels.h)
target_include_directories(scale PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(scale PRIVATE Vulkan::Vulkan)
