add_python_test(blackwell.products test_kernels.py Products Multiplier)
add_python_test(blackwell.attention test_kernels.py Attention)
add_python_test(blackwell.explicit test_explicit.py)
add_python_test(blackwell.reports test_reports.py)
foreach(chip sm_100a sm_120a)
  add_python_test(blackwell.${chip}.workloads test_workloads.py ${chip})
endforeach()

# All that an owner of the hardware runs.
foreach(chip sm_100a sm_120a sm_121a)
  foreach(suite conformance/conform products/cases types/products programs/cases programs/nests programs/ops
                random/layers triton-kernels/cases triton-kernels/ops)
    string(REPLACE / . name ${suite})
    add_python_test(blackwell.${chip}.gpu.${name} ../${suite}.py run -t ${chip} -k "^(?!hopper)" --skip-without-device)
  endforeach()
endforeach()

set(objects ${CMAKE_CURRENT_BINARY_DIR}/on-hopper)
add_python_test(blackwell.on-hopper.prepare on_hopper.py prepare ${objects})
add_python_test(blackwell.on-hopper.launch on_hopper.py launch ${objects})
set_tests_properties(blackwell.on-hopper.prepare PROPERTIES FIXTURES_SETUP on-hopper)
set_tests_properties(blackwell.on-hopper.launch PROPERTIES FIXTURES_REQUIRED on-hopper)

# CuTe's headers are no part of this repository. Without them, the test is skipped.
set(TILEC_CUTLASS_INCLUDE "" CACHE PATH "The folder of CUTLASS that holds cute/")
find_package(GTest REQUIRED)
add_executable(cute-tests CuteTest.cpp)
set_target_properties(cute-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
tilec_use_mlir(cute-tests)
tilec_unite_folders(cute-tests)
tilec_limit_back_ends(cute-tests)
target_link_libraries(cute-tests PRIVATE tilec-targets GTest::gtest_main)
if(TILEC_CUTLASS_INCLUDE)
  find_package(CUDAToolkit REQUIRED)
  target_include_directories(cute-tests SYSTEM PRIVATE ${TILEC_CUTLASS_INCLUDE} ${CUDAToolkit_INCLUDE_DIRS}
    ${CUDAToolkit_TARGET_DIR}/include/cccl
  )
endif()
add_test(NAME blackwell.cute COMMAND cute-tests)
set_tests_properties(blackwell.cute PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED")
