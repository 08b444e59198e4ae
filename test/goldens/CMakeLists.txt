# The code for small examples. After a change that is meant, build the target update-goldens.
foreach(target sm_90a gfx942 vulkan1.2 opencl)
  tilec_add_golden_test(goldens.scale.${target}
    SOURCE ${PROJECT_SOURCE_DIR}/examples/scale.mlir TARGET ${target} DEFINES N=128
    OPTIONS --emit asm GOLDEN scale.${target}.txt
  )
endforeach()
foreach(target sm_80 gfx942)
  tilec_add_golden_test(goldens.softmax.${target}
    SOURCE ${PROJECT_SOURCE_DIR}/examples/softmax.mlir TARGET ${target} DEFINES BN=64 WARPS=1
    OPTIONS --emit asm GOLDEN softmax.${target}.txt
  )
endforeach()
