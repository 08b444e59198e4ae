add_executable(apfloat-oracle Oracle.cpp)
set_target_properties(apfloat-oracle PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(apfloat-oracle PRIVATE tilec-mlir)
list(APPEND TILEC_TEST_ENVIRONMENT APFLOAT_ORACLE=set:${CMAKE_CURRENT_BINARY_DIR}/apfloat-oracle)

# Rounding modes are lowered before any target is known, so they are checked on one of each family.
foreach(target ${TILEC_NVIDIA_CHIPS} ${TILEC_AMD_GENERATIONS} vulkan1.2 opencl)
  set(modes)
  if(target MATCHES "^(sm_90a|gfx942|vulkan1.2)$")
    set(modes --modes)
  endif()
  add_python_test(types.${target}.conversions conversions.py -t ${target} ${modes})
endforeach()

foreach(chip ${TILEC_NVIDIA_CHIPS} ${TILEC_AMD_GENERATIONS})
  add_python_test(types.${chip}.products products.py sim -t ${chip} --no-object)
endforeach()
foreach(chip sm_80 sm_89 sm_90a)
  add_python_test(types.${chip}.gpu products.py run -t ${chip} --skip-without-device)
endforeach()
# Without tensor cores, the order of the operands changes little. The deepest tiles need over 32 KiB.
add_python_test(types.vulkan1.2.products products.py run -k "^(?!.*_(kn|mk|mn)$|deep_scaled_(f[48]E|by_f8)|tall)")
add_python_test(types.opencl.products products.py run -t opencl --skip-without-device
  -k "^(tf32_kk|f4E2M1FN|f8E5M2FNUZ|scaled_kk|scaled_f4)$"
)
add_python_test(types.code test_code.py)
add_python_test(types.launcher test_launcher.py)
add_python_test(types.language test_language.py)
add_python_test(types.sm_90a.partial_sums partial_sums.py sim -t sm_90a)
add_python_test(types.gpu.partial_sums partial_sums.py run -t sm_90a --skip-without-device)
