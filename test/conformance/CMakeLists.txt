# The cases that tilec passes, as regular expressions over the names in conform.py.
set(TILEC_CONFORMANCE_CASES ^core_)
list(JOIN TILEC_CONFORMANCE_CASES | cases)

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
