// y = x[row:+16, column:+24], from a part that may start anywhere.
!whole = !tile.buffer<vector<64x64x${T}>>
!part = !tile.buffer<vector<16x24x${T}>>

func.func @anywhere(%x: memref<64x64x${T}>, %y: memref<16x24x${T}>, %row: i32, %column: i32) {
  %c0 = arith.constant 0 : index
  scf.forall (%i) in (1) {
    %buffer = tile.alloc : !whole
    %tile = vector.load %x[%c0, %c0] : memref<64x64x${T}>, vector<64x64x${T}>
    tile.store_shared %tile, %buffer : !whole
    %part = tile.part %buffer[%row, %column] : !whole to !part
    %piece = tile.load_shared %part : !part
    vector.store %piece, %y[%c0, %c0] : memref<16x24x${T}>, vector<16x24x${T}>
  }
  return
}
