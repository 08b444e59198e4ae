// Asynchronous copies into views. y = x, but y[R * row:+R, C * column:+C] = x[:R, :C].
!matrix = memref<?x?xf16>
!whole = !tile.buffer<vector<64x128xf16>>
!part = !tile.buffer<vector<${R:=16}x${C:=32}xf16>>
!queue = !tile.queue<${ENGINE:=threads}, 1>

func.func @copies(%x: !matrix {tile.align = 16}, %y: !matrix {tile.align = 16, llvm.noalias},
                  %row: i32, %column: i32) {
  %queue = tile.queue : !queue
  %c0 = arith.constant 0 : index
  %slot = arith.constant 0 : i32
  %rows = arith.constant ${R} : i32
  %columns = arith.constant ${C} : i32
  %top = arith.muli %row, %rows : i32
  %left = arith.muli %column, %columns : i32
  scf.forall (%i) in (1) {
    %buffer = tile.alloc : !whole
    tile.copy_async %x[%c0, %c0] dims [0, 1] in_bounds [false, false] to %buffer on %queue[%slot]
        : !matrix, !whole, !queue
    tile.commit %queue[%slot] : !queue
    tile.await %queue[%slot] pending 0 (%buffer) : !queue, !whole
    %part = tile.part %buffer[%top, %left] : !whole to !part
    tile.copy_async %x[%c0, %c0] dims [0, 1] in_bounds [false, false] to %part on %queue[%slot]
        : !matrix, !part, !queue
    tile.commit %queue[%slot] : !queue
    tile.await %queue[%slot] pending 0 (%part) : !queue, !part
    %tile = tile.load_shared %buffer : !whole
    vector.transfer_write %tile, %y[%c0, %c0] : vector<64x128xf16>, !matrix
  }
  return
}
