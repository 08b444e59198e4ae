# Vulkan tests run on lavapipe, so that every machine gives the same results, under the validation
# layer. The loader would pass over a missing layer in silence.
set(vulkan_folders /usr/share/vulkan /usr/local/share/vulkan)
find_file(LAVAPIPE_MANIFEST NAMES lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json lvp_icd.json
  PATHS ${vulkan_folders} PATH_SUFFIXES icd.d REQUIRED
)
find_file(VALIDATION_LAYER_MANIFEST VkLayer_khronos_validation.json
  PATHS ${vulkan_folders} PATH_SUFFIXES explicit_layer.d REQUIRED
)
set(TILEC_TEST_ENVIRONMENT
  PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
  VK_ICD_FILENAMES=set:${LAVAPIPE_MANIFEST}
  VK_INSTANCE_LAYERS=set:VK_LAYER_KHRONOS_validation
  # install/pocl.sh fills this folder. Without it, the tests that run on OpenCL are skipped.
  OCL_ICD_VENDORS=set:${PROJECT_SOURCE_DIR}/build/pocl/etc/OpenCL/vendors
  POCL_CACHE_DIR=set:${CMAKE_CURRENT_BINARY_DIR}/pocl-cache
  PYTHONDONTWRITEBYTECODE=set:1
  PYTHONPATH=set:${CMAKE_CURRENT_SOURCE_DIR}
  PYTHONPATH=path_list_append:${CMAKE_CURRENT_SOURCE_DIR}/conformance
  PYTHONPATH=path_list_append:${PROJECT_BINARY_DIR}/python
)

# Reads the names from a family's table, so that a new row is tested with no edit here.
function(find_chips result family prefix)
  set(table ${PROJECT_SOURCE_DIR}/targets/${family}/Chips.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
  file(READ ${table} text)
  string(REGEX MATCHALL "\"${prefix}[0-9a-z]+\"" chips "${text}")
  if(NOT chips)
    message(FATAL_ERROR "${table} names no chip that starts with ${prefix}")
  endif()
  string(REPLACE "\"" "" chips "${chips}")
  list(REMOVE_DUPLICATES chips)
  set(${result} ${chips} PARENT_SCOPE)
endfunction()
find_chips(TILEC_NVIDIA_CHIPS nvidia sm_)
find_chips(TILEC_AMD_CHIPS amd gfx)
# The others get the same code as one of these.
set(TILEC_AMD_GENERATIONS gfx90a gfx942 gfx950 gfx1100 gfx1201)

add_subdirectory(runtime)

if(TILEC_COMPILER)
  # The first python3 on PATH is often not the one that the system's packages serve.
  function(has_test_modules result python)
    execute_process(COMMAND ${python} -c "import jsonschema, numpy" RESULT_VARIABLE status ERROR_QUIET)
    if(NOT status EQUAL 0)
      set(${result} FALSE PARENT_SCOPE)
    endif()
  endfunction()
  find_program(TILEC_PYTHON python3 VALIDATOR has_test_modules REQUIRED
    DOC "A Python with NumPy and jsonschema"
  )

  function(add_python_test name script)
    add_test(NAME ${name} COMMAND ${TILEC_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
    set_tests_properties(${name} PROPERTIES
      ENVIRONMENT_MODIFICATION "${TILEC_TEST_ENVIRONMENT}"
      SKIP_RETURN_CODE 77
    )
  endfunction()

  add_subdirectory(abi)
  add_subdirectory(accesses)
  add_subdirectory(amd)
  add_subdirectory(blackwell)
  add_subdirectory(builds)
  add_subdirectory(chips)
  add_subdirectory(compiler)
  add_subdirectory(conformance)
  add_subdirectory(docs)
  add_subdirectory(fuzzers)
  add_subdirectory(goldens)
  add_subdirectory(hopper)
  add_subdirectory(language)
  add_subdirectory(math)
  add_subdirectory(pipelining)
  add_subdirectory(products)
  add_subdirectory(programs)
  add_subdirectory(python)
  add_subdirectory(random)
  add_subdirectory(release)
  add_subdirectory(schedule)
  add_subdirectory(spirv)
  add_subdirectory(streams)
  add_subdirectory(threads)
  add_subdirectory(triton-kernels)
  add_subdirectory(tuning)
  add_subdirectory(types)
  add_subdirectory(variants)
  add_python_test(remarks.accesses remarks/test_accesses.py)
  add_python_test(remarks.report remarks/test_report.py)
  add_python_test(remarks.schedule remarks/test_schedule.py)
  add_python_test(simulator.reports simulator/test_reports.py)
  add_python_test(simulator.command-line simulator/test_command_line.py)
  add_python_test(tilec-run tilec-run/test_command_line.py)
endif()
