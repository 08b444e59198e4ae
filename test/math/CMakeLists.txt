foreach(target vulkan1.2 sm_80 gfx942)
  add_python_test(math.${target}.floats accuracy.py -t ${target})
  add_python_test(math.${target}.integers integers.py -t ${target})
endforeach()
# PoCL takes a second for each function, so these are the ones that use instructions of their own there.
add_python_test(math.opencl.floats accuracy.py -t opencl --types f32 -k "sin|exp2|log2|roundeven")
