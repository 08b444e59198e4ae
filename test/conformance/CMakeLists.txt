# Compiles the cases for a target once. Then the metadata is checked, and the objects by the named
# function of check_objects.py. With LAUNCH, they are run with the options that follow it.
function(add_conformance_tests target check)
  cmake_parse_arguments(PARSE_ARGV 2 arg LAUNCH "" "")
  set(name conformance.${target})
  set(objects ${CMAKE_CURRENT_BINARY_DIR}/${target})

  add_test(NAME ${name}.clean COMMAND ${CMAKE_COMMAND} -E rm -rf ${objects})
  set_tests_properties(${name}.clean PROPERTIES FIXTURES_SETUP ${name}.empty)
  add_python_test(${name}.compile conform.py compile -t ${target} --objects ${objects})
  set_tests_properties(${name}.compile PROPERTIES
    FIXTURES_REQUIRED ${name}.empty
    FIXTURES_SETUP ${name}.objects
  )

  foreach(step schema ${check})
    add_python_test(${name}.${step} check_objects.py ${step} ${objects})
    set_tests_properties(${name}.${step} PROPERTIES FIXTURES_REQUIRED ${name}.objects)
  endforeach()
  if(arg_LAUNCH)
    add_python_test(${name}.launch conform.py launch -t ${target} --objects ${objects}
      ${arg_UNPARSED_ARGUMENTS}
    )
    set_tests_properties(${name}.launch PROPERTIES FIXTURES_REQUIRED ${name}.objects)
  endif()
endfunction()

add_conformance_tests(vulkan1.2 spirv LAUNCH)
add_conformance_tests(opencl spirv LAUNCH --skip-without-device)
foreach(chip ${TILEC_NVIDIA_CHIPS})
  add_conformance_tests(${chip} ptx LAUNCH --skip-without-device)
  add_python_test(conformance.${chip}.sim conform.py sim -t ${chip} --no-object)
endforeach()

foreach(chip ${TILEC_AMD_CHIPS})
  add_conformance_tests(${chip} hsaco)
endforeach()
foreach(chip ${TILEC_AMD_GENERATIONS})
  set(simulate conform.py sim -t ${chip} --no-object)
  add_python_test(conformance.${chip}.sim ${simulate})
  # AMD's guides leave open whether the bounds check counts the uniform offset.
  add_python_test(conformance.${chip}.sim-soffset ${simulate} --flag=--check-soffset)
  add_python_test(conformance.${chip}.sim-unfolded ${simulate} --flag=--disable-pass=fold-offsets)
endforeach()

foreach(chip sm_80 sm_90a gfx942)
  add_python_test(conformance.${chip}.sim-speed check_speed.py ${chip})
endforeach()

# The simulator against a GPU, bit for bit, where there is one.
foreach(target sm_80 sm_90a)
  add_python_test(conformance.${target}.same-bits same_bits.py both -t ${target}
    --objects ${CMAKE_CURRENT_BINARY_DIR}/${target}-bits --skip-without-gpu
  )
endforeach()
# Exact results do not depend on the chip, so lavapipe can stand witness for AMD's models.
add_python_test(conformance.gfx942.same-bits same_bits.py both -t gfx942 --device vulkan1.2
  --objects ${CMAKE_CURRENT_BINARY_DIR}/gfx942-bits
)
