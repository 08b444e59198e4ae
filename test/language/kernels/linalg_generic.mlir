// top[i] = max(top[i], x[j, i] * scale[j] + j) over j. Upstream's transform dialect turns this into
// the kernel.
!x = memref<${N:=?}x${M:=?}xf32>
!scale = memref<${N}xf32>
!top = memref<${M}xf32>
!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  func.func @linalg_generic(%x: !x, %scale: !scale, %top: !top) {
    linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j)>,
                                     affine_map<(i, j) -> (i)>],
                    iterator_types = ["parallel", "reduction"]}
        ins(%x, %scale : !x, !scale) outs(%top : !top) {
    ^bb0(%value: f32, %factor: f32, %old: f32):
      %j = linalg.index 1 : index
      %whole = arith.index_cast %j : index to i32
      %bias = arith.sitofp %whole : i32 to f32
      %scaled = arith.mulf %value, %factor : f32
      %sum = arith.addf %scaled, %bias : f32
      %new = arith.maximumf %sum, %old : f32
      linalg.yield %new : f32
    }
    return
  }

  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %whole = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %block, %grid = transform.structured.tile_using_forall %whole tile_sizes [32]
        : (!op) -> (!op, !op)
    %step, %loop = transform.structured.tile_using_for %block tile_sizes [0, 24]
        : (!op) -> (!op, !op)
    transform.structured.vectorize %step vector_sizes [32, 24] : !op
    transform.yield
  }
}
