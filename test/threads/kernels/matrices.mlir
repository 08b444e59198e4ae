// One warp computes c = 2 (c + a x transpose(b)), in steps along k.
!a = !gpu.mma_matrix<${M:=16}x${K:=16}x${T:=f16}, "AOp">
!b = !gpu.mma_matrix<${K}x${N:=16}x${T}, "BOp">
!c = !gpu.mma_matrix<${M}x${N}x${SUM:=f32}, "COp">

gpu.module @kernels {
  gpu.func @product(%a: memref<${M}x64x${T}>, %b: memref<${N}x64x${T}>, %c: memref<${M}x${N}x${SUM}>) kernel {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %step = arith.constant ${K} : index
    %two = arith.constant 2.0 : ${SUM}
    %first = gpu.subgroup_mma_load_matrix %c[%c0, %c0] {leadDimension = ${N} : index} : memref<${M}x${N}x${SUM}> -> !c
    %sum = scf.for %k = %c0 to %c64 step %step iter_args(%acc = %first) -> !c {
      %x = gpu.subgroup_mma_load_matrix %a[%c0, %k] {leadDimension = 64 : index} : memref<${M}x64x${T}> -> !a
      %y = gpu.subgroup_mma_load_matrix %b[%c0, %k] {leadDimension = 64 : index, transpose} : memref<${N}x64x${T}> -> !b
      %next = gpu.subgroup_mma_compute %x, %y, %acc {b_transpose} : !a, !b -> !c
      scf.yield %next : !c
    }
    %twos = gpu.subgroup_mma_constant_matrix %two : !c
    %out = gpu.subgroup_mma_elementwise mulf %sum, %twos : (!c, !c) -> !c
    gpu.subgroup_mma_store_matrix %out, %c[%c0, %c0] {leadDimension = ${N} : index} : !c, memref<${M}x${N}x${SUM}>
    gpu.return
  }
}
