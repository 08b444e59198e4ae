// y = x + (the sum of `trips` copies of x), with each term pinned to its own layout.
// A warp of 64 lanes needs -DMORE=', [0, 0]'. Without the conversion, the pins conflict.
!matrix = memref<8x8xf32>
!tile = vector<8x8xf32>
#rows = #tile.layout<lanes = [[0, 1], [0, 2], [0, 4], [1, 0], [2, 0]${MORE:=}], warps = [[4, 0]]>
#columns = #tile.layout<lanes = [[1, 0], [2, 0], [4, 0], [0, 1], [0, 2]${MORE}], warps = [[0, 0]]>

func.func @pins(%x: !matrix, %y: !matrix, %trips: index) attributes {tile.warps = 2} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.forall (%i) in (1) {
    %tile = vector.load %x[%c0, %c0] : !matrix, !tile
    %first = tile.pin %tile : !tile as #rows
    %term = tile.pin %tile : !tile as #columns
    %converted = tile.convert_layout %term : !tile
    %sum = scf.for %trip = %c0 to %trips step %c1 iter_args(%old = %first) -> !tile {
      %new = arith.addf %old, ${TERM:=%converted} : !tile
      scf.yield %new : !tile
    }
    vector.store %sum, %y[%c0, %c0] : !matrix, !tile
  }
  return
}
