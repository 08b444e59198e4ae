foreach(target vulkan1.2 sm_80 sm_90a gfx942 gfx950)
  add_python_test(pipelining.${target}.depths test_depths.py ${target})
  add_python_test(pipelining.${target}.loops test_loops.py ${target})
endforeach()
