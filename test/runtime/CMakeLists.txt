find_package(GTest REQUIRED)
include(GoogleTest)

find_program(SPIRV_AS spirv-as REQUIRED)
add_custom_command(OUTPUT increment.spv
  COMMAND ${SPIRV_AS} --target-env vulkan1.2 ${CMAKE_CURRENT_SOURCE_DIR}/increment.spvasm -o increment.spv
  DEPENDS increment.spvasm
)

add_executable(runtime-tests
  ArgumentsTest.cpp
  CudaDriverTest.cpp
  DeviceTest.cpp
  ExpressionTest.cpp
  LaunchTest.cpp
  MetadataTest.cpp
  NpyTest.cpp
  ScalarTest.cpp
  increment.spv
)
set_target_properties(runtime-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
tilec_unite_folders(runtime-tests)
# Optimising GoogleTest's macros only slows the build, for tests that take milliseconds.
target_compile_options(runtime-tests PRIVATE -O0)
target_compile_definitions(runtime-tests PRIVATE
  INCREMENT_PTX="${CMAKE_CURRENT_SOURCE_DIR}/increment.ptx"
  INCREMENT_SPV="${CMAKE_CURRENT_BINARY_DIR}/increment.spv"
)
target_link_libraries(runtime-tests PRIVATE tilec-launcher GTest::gtest_main)

find_file(CUDA_HEADER cuda.h HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_HEADER)
  set_source_files_properties(CudaDriverTest.cpp PROPERTIES
    COMPILE_DEFINITIONS TILEC_CUDA_HEADER="${CUDA_HEADER}"
  )
endif()

gtest_discover_tests(runtime-tests TEST_PREFIX runtime. DISCOVERY_MODE PRE_TEST
  PROPERTIES FAIL_REGULAR_EXPRESSION "Validation Error"
)
# gtest_discover_tests cannot pass on a property that is a list.
file(CONFIGURE OUTPUT Environment.cmake @ONLY CONTENT [[
set_tests_properties(${runtime-tests_TESTS} PROPERTIES ENVIRONMENT_MODIFICATION "@TILEC_TEST_ENVIRONMENT@")
]])
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/Environment.cmake)
