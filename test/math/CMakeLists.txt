foreach(target vulkan1.2 sm_80 gfx942)
  add_python_test(math.${target}.floats accuracy.py -t ${target})
  add_python_test(math.${target}.integers integers.py -t ${target})
endforeach()
