// Views of shared buffers, and buffers that loops and branches pass on.
!t = ${T:=f16}
!matrix = memref<64x64x!t>
!tile = vector<64x64x!t>
!whole = !tile.buffer<!tile>
!piece = vector<16x32x!t>
!part = !tile.buffer<!piece>
!turned = !tile.buffer<vector<32x16x!t>>

func.func private @staged(%x: !matrix) -> !whole {
  %c0 = arith.constant 0 : index
  %buffer = tile.alloc : !whole
  %tile = vector.load %x[%c0, %c0] : !matrix, !tile
  tile.store_shared %tile, %buffer : !whole
  return %buffer : !whole
}

func.func private @unstage(%buffer: !whole, %y: !matrix) {
  %c0 = arith.constant 0 : index
  %tile = tile.load_shared %buffer : !whole
  vector.store %tile, %y[%c0, %c0] : !matrix, !tile
  return
}

// y = x, but y[16 * row:+16, 32 * column:+32] = x[48:, 32:]
func.func @move_part(%x: !matrix {tile.align = 16}, %y: !matrix {tile.align = 16},
                     %row: i32, %column: i32) {
  %c16 = arith.constant 16 : i32
  %c32 = arith.constant 32 : i32
  %c48 = arith.constant 48 : i32
  %top = arith.muli %row, %c16 : i32
  %left = arith.muli %column, %c32 : i32
  scf.forall (%i) in (1) {
    %buffer = func.call @staged(%x) : (!matrix) -> !whole
    %from = tile.part %buffer[%c48, %c32] : !whole to !part
    %to = tile.part %buffer[%top, %left] : !whole to !part
    %piece = tile.load_shared %from : !part
    tile.store_shared %piece, %to : !part
    func.call @unstage(%buffer, %y) : (!whole, !matrix) -> ()
  }
  return
}

// y = x, but y[:32, 16:32] = x[32:, 32:][row:+16, :].T, through views of views.
func.func @turn_part(%x: !matrix {tile.align = 16}, %y: !matrix {tile.align = 16}, %row: i32) {
  %c0 = arith.constant 0 : i32
  %c16 = arith.constant 16 : i32
  %c32 = arith.constant 32 : i32
  scf.forall (%i) in (1) {
    %buffer = func.call @staged(%x) : (!matrix) -> !whole
    %corner = tile.part %buffer[%c32, %c32] : !whole to !tile.buffer<vector<32x32x!t>>
    %from = tile.part %corner[%row, %c0] : !tile.buffer<vector<32x32x!t>> to !part
    %flipped = tile.transposed %buffer : !whole to !whole
    %to = tile.part %flipped[%c16, %c0] : !whole to !part
    %piece = tile.load_shared %from : !part
    tile.store_shared %piece, %to : !part
    func.call @unstage(%buffer, %y) : (!whole, !matrix) -> ()
  }
  return
}

// Each trip writes the transpose of one buffer, upside down by halves, into the other.
func.func @swap(%x: !matrix {tile.align = 16}, %y: !matrix {tile.align = 16}, %trips: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %left = arith.constant 0 : i32
  %right = arith.constant 32 : i32
  scf.forall (%i) in (1) {
    %first = func.call @staged(%x) : (!matrix) -> !whole
    %second = tile.alloc : !whole
    %full, %spare = scf.for %trip = %c0 to %trips step %c1 iter_args(%from = %first, %to = %second)
        -> (!whole, !whole) {
      %flipped = tile.transposed %from : !whole to !whole
      %top = tile.part %flipped[%left, %left] : !whole to !tile.buffer<vector<32x64x!t>>
      %bottom = tile.part %flipped[%right, %left] : !whole to !tile.buffer<vector<32x64x!t>>
      %new_top = tile.part %to[%left, %left] : !whole to !tile.buffer<vector<32x64x!t>>
      %new_bottom = tile.part %to[%right, %left] : !whole to !tile.buffer<vector<32x64x!t>>
      %u = tile.load_shared %top : !tile.buffer<vector<32x64x!t>>
      tile.store_shared %u, %new_bottom : !tile.buffer<vector<32x64x!t>>
      %v = tile.load_shared %bottom : !tile.buffer<vector<32x64x!t>>
      tile.store_shared %v, %new_top : !tile.buffer<vector<32x64x!t>>
      scf.yield %to, %from : !whole, !whole
    }
    func.call @unstage(%full, %y) : (!whole, !matrix) -> ()
  }
  return
}

// y = (x[16:32, :32] if low else x[32:48, 32:]).T
func.func @choose(%x: !matrix {tile.align = 16}, %y: memref<32x16x!t>, %low: i1) {
  %c0 = arith.constant 0 : index
  %at0 = arith.constant 0 : i32
  %at16 = arith.constant 16 : i32
  %at32 = arith.constant 32 : i32
  scf.forall (%i) in (1) {
    %buffer = func.call @staged(%x) : (!matrix) -> !whole
    %chosen = scf.if %low -> !part {
      %part = tile.part %buffer[%at16, %at0] : !whole to !part
      scf.yield %part : !part
    } else {
      %part = tile.part %buffer[%at32, %at32] : !whole to !part
      scf.yield %part : !part
    }
    %flipped = tile.transposed %chosen : !part to !turned
    %tile = tile.load_shared %flipped : !turned
    vector.store %tile, %y[%c0, %c0] : memref<32x16x!t>, vector<32x16x!t>
  }
  return
}
