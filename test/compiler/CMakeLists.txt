# lit.cfg.py finds tilec and tilec-opt on PATH.
add_test(NAME compiler.lit
  COMMAND ${TILEC_LLVM_PREFIX}/bin/lit --succinct --verbose
          --param llvm=${TILEC_LLVM_PREFIX} --param scratch=${CMAKE_CURRENT_BINARY_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}
)
set_tests_properties(compiler.lit PROPERTIES ENVIRONMENT_MODIFICATION "${TILEC_TEST_ENVIRONMENT}")

find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(layout-tests
  layout/ConversionTest.cpp
  layout/LayoutTest.cpp
  layout/LinearMapTest.cpp
  layout/MatrixLayoutTest.cpp
  layout/MinimumCutTest.cpp
  layout/SharedLayoutTest.cpp
)
set_target_properties(layout-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
tilec_use_mlir(layout-tests)
tilec_unite_folders(layout-tests)
tilec_limit_back_ends(layout-tests)
target_link_libraries(layout-tests PRIVATE tilec-targets GTest::gtest_main)
gtest_discover_tests(layout-tests TEST_PREFIX layout. DISCOVERY_MODE PRE_TEST)

add_executable(analysis-tests analysis/IntegersTest.cpp)
set_target_properties(analysis-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
tilec_use_mlir(analysis-tests)
tilec_limit_back_ends(analysis-tests)
target_link_libraries(analysis-tests PRIVATE tilec-targets GTest::gtest_main)
gtest_discover_tests(analysis-tests TEST_PREFIX analysis. DISCOVERY_MODE PRE_TEST)
