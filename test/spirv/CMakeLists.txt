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

# install/vulkan.sh fills this folder.
set(newer ${PROJECT_SOURCE_DIR}/build/vulkan)
function(add_profile_test name)
  if(NOT EXISTS ${newer}/bin/spirv-val)
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: run install/vulkan.sh")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
    return()
  endif()
  add_python_test(${name} ${ARGN})
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT_MODIFICATION
    VK_ICD_FILENAMES=set:${newer}/share/vulkan/icd.d/lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json
    VK_LAYER_PATH=set:${newer}/share/vulkan/explicit_layer.d
    LD_LIBRARY_PATH=set:${CMAKE_CURRENT_BINARY_DIR}/newer
    PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}/newer
  )
endfunction()
# The layer needs its own C++ library. Its other programs and libraries must not stand in for the system's.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/newer)
foreach(file bin/spirv-as bin/spirv-dis bin/spirv-val lib/libvulkan.so.1 lib/libVkLayer_khronos_validation.so
             lib/libstdc++.so.6 lib/libgcc_s.so.1)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${newer}/${file} ${CMAKE_CURRENT_BINARY_DIR}/newer/${name} SYMBOLIC)
endforeach()

add_profile_test(spirv.profiles test_profiles.py)
# Lavapipe is slow to compile cooperative matrices, so few of these have products.
option(TILEC_LONG_TESTS "Run every conformance case, and 1,000 random kernels, under lavapipe's profile")
set(cases "softmax_ragged|norm|quantize|transpose_ragged|abi|pipeline_2_stages_3")
set(kernels 20)
if(TILEC_LONG_TESTS)
  set(cases ".")
  set(kernels 1000)
endif()
add_profile_test(spirv.profiles.conformance ../conformance/conform.py run -t vulkan-lavapipe -k ${cases})
add_profile_test(spirv.profiles.random ../random/fuzz.py -t vulkan-lavapipe --count ${kernels})
