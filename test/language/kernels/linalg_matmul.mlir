// c += a x b. Upstream's transform dialect turns this into the kernel.
!a = memref<${M:=?}x${K:=?}x${T:=f16}>
!b = memref<${K}x${N:=?}x${T}>
!c = memref<${M}x${N}xf32>
!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  func.func @linalg_matmul(%a: !a {tile.align = 16}, %b: !b {tile.align = 16},
                           %c: !c {llvm.noalias}) {
    linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c)
    return
  }

  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %whole = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %block, %grid = transform.structured.tile_using_forall %whole tile_sizes [64, 32]
        : (!op) -> (!op, !op)
    %step, %loop = transform.structured.tile_using_for %block tile_sizes [0, 0, 16]
        : (!op) -> (!op, !op)
    transform.structured.vectorize %step vector_sizes [64, 32, 16] ${HOW:=} : !op
    transform.yield
  }
}
