add_python_test(docs.generated generate.py --check)
foreach(part commands dependencies pages)
  add_python_test(docs.${part} test_${part}.py)
endforeach()

add_custom_target(update-docs
  COMMAND ${CMAKE_COMMAND} -E env --modify PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
          ${TILEC_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/generate.py
  DEPENDS tilec tilec-link tilec-opt tilec-run tilec-sim
  COMMENT "Generating the manual's references" VERBATIM
)
