// x = factor * x. Each iteration of the scf.forall handles one tile, and the last is clipped.
!row = vector<${N:=1024}xf32>

func.func @scale(%x: memref<?xf32> {tile.align = 16}, %factor: f32) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %n = memref.dim %x, %c0 : memref<?xf32>
  scf.forall (%i) = (0) to (%n) step (${N}) {
    %old = vector.transfer_read %x[%i], %pad : memref<?xf32>, !row
    %factors = vector.broadcast %factor : f32 to !row
    %new = arith.mulf %old, %factors : !row
    vector.transfer_write %new, %x[%i] : !row, memref<?xf32>
  }
  return
}
