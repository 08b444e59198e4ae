// c = a x transpose(b), where the rows of a and b have 128 elements.
#product = {
  indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                   affine_map<(m, n, k) -> (m, n)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}
func.func @small(%a: memref<?x128xf16> {tile.align = 16}, %b: memref<8x128xf16> {tile.align = 16},
                 %c: memref<?x8xf32> {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c128 = arith.constant 128 : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : vector<16x8xf32>
  %m = memref.dim %a, %c0 : memref<?x128xf16>
  scf.forall (%i) = (0) to (%m) step (16) {
    %sum = scf.for %k = %c0 to %c128 step %c16 iter_args(%acc = %zero) -> vector<16x8xf32> {
      %x = vector.transfer_read %a[%i, %k], %pad : memref<?x128xf16>, vector<16x16xf16>
      %y = vector.transfer_read %b[%c0, %k], %pad : memref<8x128xf16>, vector<8x16xf16>
      %next = vector.contract #product %x, %y, %acc
          : vector<16x16xf16>, vector<8x16xf16> into vector<16x8xf32>
      scf.yield %next : vector<16x8xf32>
    } {tile.stages = 2}
    vector.transfer_write %sum, %c[%i, %c0] : vector<16x8xf32>, memref<?x8xf32>
  }
  return
}
