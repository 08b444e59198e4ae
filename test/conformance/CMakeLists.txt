# The cases that tilec passes, as regular expressions over the names in conform.py.
set(TILEC_CONFORMANCE_CASES ^core_ ^layout_ ^pipeline_ ^offsets_ scalars)
list(JOIN TILEC_CONFORMANCE_CASES | cases)

# The targets whose code tilec-sim runs.
set(TILEC_SIMULATED_TARGETS sm_80 sm_90a gfx942)

# Compiles the cases for a target once. Then the metadata is checked, and the objects by the named
# function of check_objects.py. With LAUNCH, they are run with the options that follow it.
function(add_conformance_tests target check)
  cmake_parse_arguments(PARSE_ARGV 2 arg LAUNCH "" "")
  set(name conformance.${target})
  set(objects ${CMAKE_CURRENT_BINARY_DIR}/${target})

  add_test(NAME ${name}.clean COMMAND ${CMAKE_COMMAND} -E rm -rf ${objects})
  set_tests_properties(${name}.clean PROPERTIES FIXTURES_SETUP ${name}.empty)
  add_python_test(${name}.compile conform.py compile -t ${target} -k ${cases} --objects ${objects})
  set_tests_properties(${name}.compile PROPERTIES
    FIXTURES_REQUIRED ${name}.empty
    FIXTURES_SETUP ${name}.objects
  )

  foreach(step schema ${check})
    add_python_test(${name}.${step} check_objects.py ${step} ${objects})
    set_tests_properties(${name}.${step} PROPERTIES FIXTURES_REQUIRED ${name}.objects)
  endforeach()
  if(arg_LAUNCH)
    add_python_test(${name}.launch conform.py launch -k ${cases} --objects ${objects}
      ${arg_UNPARSED_ARGUMENTS}
    )
    set_tests_properties(${name}.launch PROPERTIES FIXTURES_REQUIRED ${name}.objects)
  endif()
endfunction()

add_conformance_tests(vulkan1.2 spirv LAUNCH)
add_conformance_tests(sm_80 ptx LAUNCH --skip-without-gpu sm_80)
add_conformance_tests(sm_90a ptx LAUNCH --skip-without-gpu sm_90a)
add_conformance_tests(gfx942 hsaco)

foreach(target ${TILEC_SIMULATED_TARGETS})
  add_python_test(conformance.${target}.sim conform.py sim -t ${target} -k ${cases})
  add_python_test(conformance.${target}.sim-speed check_speed.py ${target})
endforeach()

# These chips run sm_80's code, within limits of their own.
block()
  set(cases ^core_|^layout_)
  foreach(target sm_86 sm_89 sm_100 sm_120)
    add_conformance_tests(${target} ptx)
    add_python_test(conformance.${target}.sim conform.py sim -t ${target} -k ${cases})
  endforeach()
endblock()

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
