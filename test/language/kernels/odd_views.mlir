// y = x[16:21, 32 * column:+24].T, from a buffer whose sizes are not powers of two.
!whole = !tile.buffer<vector<24x96xf32>>
!part = !tile.buffer<vector<5x24xf32>>
!turned = !tile.buffer<vector<24x5xf32>>

func.func @odd_views(%x: memref<24x96xf32>, %y: memref<24x5xf32>, %column: i32) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : i32
  %c32 = arith.constant 32 : i32
  %left = arith.muli %column, %c32 : i32
  scf.forall (%i) in (1) {
    %buffer = tile.alloc : !whole
    %tile = vector.load %x[%c0, %c0] : memref<24x96xf32>, vector<24x96xf32>
    tile.store_shared %tile, %buffer : !whole
    %part = tile.part %buffer[%c16, %left] : !whole to !part
    %turned = tile.transposed %part : !part to !turned
    %piece = tile.load_shared %turned : !turned
    vector.store %piece, %y[%c0, %c0] : memref<24x5xf32>, vector<24x5xf32>
  }
  return
}
