// Products of views. y = u x v.T, with u = x[64 * row:+64, K * depth:+K] and v = x[64:, K * depth:+K].
// The buffer holds x for `rows`, and its transpose for `columns`.
!matrix = memref<128x128xf16>
!tile = vector<128x128xf16>
!whole = !tile.buffer<!tile>
!left = !tile.buffer<vector<64x${K:=32}xf16>>
!right = !tile.buffer<vector<${K}x64xf16>>
!acc = vector<64x64xf32>

func.func private @multiply(%x: !whole, %y: memref<64x64xf32>, %row: i32, %depth: i32) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : i32
  %zero = arith.constant dense<0.0> : !acc
  %k = arith.constant ${K} : i32
  %top = arith.muli %row, %c64 : i32
  %first = arith.muli %depth, %k : i32
  %u = tile.part %x[%top, %first] : !whole to !left
  %v = tile.part %x[%c64, %first] : !whole to !left
  %w = tile.transposed %v : !left to !right
  %started = tile.mma_async "wgmma.m64k16.f16" %u, %w, %zero : !left, !right, !acc
  %sum = tile.mma_wait %started pending 0 (%u, %w) : !acc (!left, !right)
  vector.store %sum, %y[%c0, %c0] : memref<64x64xf32>, !acc
  return
}

func.func @rows(%x: !matrix {tile.align = 16}, %y: memref<64x64xf32>, %row: i32, %depth: i32)
    attributes {tile.warps = 4} {
  %c0 = arith.constant 0 : index
  scf.forall (%i) in (1) {
    %buffer = tile.alloc : !whole
    %tile = vector.load %x[%c0, %c0] : !matrix, !tile
    tile.store_shared %tile, %buffer : !whole
    func.call @multiply(%buffer, %y, %row, %depth) : (!whole, memref<64x64xf32>, i32, i32) -> ()
  }
  return
}

func.func @columns(%x: !matrix {tile.align = 16}, %y: memref<64x64xf32>, %row: i32, %depth: i32)
    attributes {tile.warps = 4} {
  %c0 = arith.constant 0 : index
  scf.forall (%i) in (1) {
    %buffer = tile.alloc : !whole
    %view = tile.transposed %buffer : !whole to !whole
    %tile = vector.load %x[%c0, %c0] : !matrix, !tile
    %turned = vector.transpose %tile, [1, 0] : !tile to !tile
    tile.store_shared %turned, %buffer : !whole
    func.call @multiply(%view, %y, %row, %depth) : (!whole, memref<64x64xf32>, i32, i32) -> ()
  }
  return
}
