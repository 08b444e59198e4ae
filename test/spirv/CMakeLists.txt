foreach(target vulkan1.2 opencl)
  add_python_test(spirv.arithmetic.${target} test_arithmetic.py ${target})
  set_property(TEST spirv.arithmetic.${target} APPEND PROPERTY
    ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_append:${CMAKE_CURRENT_SOURCE_DIR}/../language
  )
endforeach()
add_python_test(spirv.modules test_modules.py)

find_library(VULKAN_LOADER vulkan REQUIRED)
add_python_test(spirv.float-controls test_float_controls.py ${VULKAN_LOADER})

# The language's tests that show a driver's faults: lavapipe's with zeros, and PoCL's with barriers.
add_python_test(spirv.identities.vulkan1.2 ../language/elementwise.py both -t vulkan1.2)
add_python_test(spirv.edges.opencl ../language/edges.py run -t opencl --skip-without-device)
