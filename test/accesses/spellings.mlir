// c = a x transpose(b), spelled in several ways. Each should compile to code as fast as the first's.
!matrix = memref<?x?xf16>
!lhs = vector<${BM:=64}x${BK:=32}xf16>
!rhs = vector<${BN:=64}x${BK}xf16>
!acc = vector<${BM}x${BN}xf32>
!part = memref<?x?xf16, strided<[?, 1], offset: ?>>
!result = memref<?x?xf32>
!result_part = memref<?x?xf32, strided<[?, 1], offset: ?>>
!lhs_mask = vector<${BM}x${BK}xi1>
!lhs_index = vector<${BM}x${BK}xindex>
!acc_mask = vector<${BM}x${BN}xi1>
!acc_index = vector<${BM}x${BN}xindex>
#rows = affine_map<(i)[m] -> (${BM}, m - i)>
#columns = affine_map<(j)[n] -> (${BN}, n - j)>
#depth = affine_map<(l)[k] -> (${BK}, k - l)>
#product = {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
            iterator_types = ["parallel", "parallel", "reduction"]}

// The usual way.
func.func @plain(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %a[%i, %l], %pad : !matrix, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// A flat grid, taken apart by a division at run time.
func.func @divided(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %bm = arith.constant ${BM} : index
  %bn = arith.constant ${BN} : index
  %down = arith.ceildivui %m, %bm : index
  %across = arith.ceildivui %n, %bn : index
  %tiles = arith.muli %down, %across : index
  scf.forall (%tile) in (%tiles) {
    %row = arith.divui %tile, %across : index
    %column = arith.remui %tile, %across : index
    %i = arith.muli %row, %bm : index
    %j = arith.muli %column, %bn : index
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %a[%i, %l], %pad : !matrix, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// Through a subview of the rows, as tiling by the transform dialect leaves it.
func.func @viewed(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %height = affine.min #rows(%i)[%m]
    %rows = memref.subview %a[%i, 0] [%height, %k] [1, 1] : !matrix to !part
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %rows[%c0, %l], %pad : !part, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// a is [rows, heads, k], and head 1 is read as a tile of rank 3.
func.func @unit_dimension(%a: memref<?x?x?xf16> {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %slab = vector.transfer_read %a[%i, %c1, %l], %pad : memref<?x?x?xf16>, vector<${BM}x1x${BK}xf16>
      %x = vector.shape_cast %slab : vector<${BM}x1x${BK}xf16> to !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// Every operand through subviews of subviews, and under masks, as tiling and masked vectorization
// leave them.
func.func @nested_views(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %height = affine.min #rows(%i)[%m]
    %width = affine.min #columns(%j)[%n]
    %a_rows = memref.subview %a[%i, 0] [%height, %k] [1, 1] : !matrix to !part
    %b_rows = memref.subview %b[%j, 0] [%width, %k] [1, 1] : !matrix to !part
    %c_tile = memref.subview %c[%i, %j] [%height, %width] [1, 1] : !result to !result_part
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %depth = affine.min #depth(%l)[%k]
      %a_tile = memref.subview %a_rows[0, %l] [%height, %depth] [1, 1] : !part to !part
      %b_tile = memref.subview %b_rows[0, %l] [%width, %depth] [1, 1] : !part to !part
      %inside = vector.create_mask %height, %depth : !lhs_mask
      %x = vector.mask %inside { vector.transfer_read %a_tile[%c0, %c0], %pad {in_bounds = [true, true]} : !part, !lhs } : !lhs_mask -> !lhs
      %y = vector.transfer_read %b_tile[%c0, %c0], %pad : !part, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c_tile[%c0, %c0] : !acc, !result_part
  }
  return
}

// Static subviews, read by vector.load. It needs whole tiles.
func.func @whole_views(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bm = arith.constant ${BM} : index
  %bn = arith.constant ${BN} : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %a_tile = memref.subview %a[%i, %l] [${BM}, ${BK}] [1, 1] : !matrix to memref<${BM}x${BK}xf16, strided<[?, 1], offset: ?>>
      %x = vector.load %a_tile[%c0, %c0] : memref<${BM}x${BK}xf16, strided<[?, 1], offset: ?>>, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    %c_tile = memref.subview %c[%i, %j] [%bm, %bn] [1, 1] : !result to !result_part
    vector.store %sum, %c_tile[%c0, %c0] : !result_part, !acc
  }
  return
}

// Masked loads and stores, under vector.create_mask.
func.func @masked(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %none = arith.constant dense<0.0> : !lhs
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %height = arith.subi %m, %i : index
    %width = arith.subi %n, %j : index
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %depth = arith.subi %k, %l : index
      %inside = vector.create_mask %height, %depth : !lhs_mask
      %x = vector.maskedload %a[%i, %l], %inside, %none : !matrix, !lhs_mask, !lhs into !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    %kept = vector.create_mask %height, %width : !acc_mask
    vector.maskedstore %c[%i, %j], %kept, %sum : !result, !acc_mask, !acc
  }
  return
}

// The rows and the columns of a tile that starts at (i, j), and which of them are below (m, n).
func.func private @lhs_places(%i: index, %j: index, %m: index, %n: index) -> (!lhs_index, !lhs_index, !lhs_mask) {
  %down = vector.step : vector<${BM}xindex>
  %own_down = vector.broadcast %down : vector<${BM}xindex> to vector<${BK}x${BM}xindex>
  %own_row = vector.transpose %own_down, [1, 0] : vector<${BK}x${BM}xindex> to !lhs_index
  %own_across = vector.step : vector<${BK}xindex>
  %own_column = vector.broadcast %own_across : vector<${BK}xindex> to !lhs_index
  %top = vector.broadcast %i : index to !lhs_index
  %left = vector.broadcast %j : index to !lhs_index
  %bottom = vector.broadcast %m : index to !lhs_index
  %right = vector.broadcast %n : index to !lhs_index
  %row = arith.addi %top, %own_row : !lhs_index
  %column = arith.addi %left, %own_column : !lhs_index
  %row_exists = arith.cmpi slt, %row, %bottom : !lhs_index
  %column_exists = arith.cmpi ult, %column, %right : !lhs_index
  %exists = arith.andi %row_exists, %column_exists : !lhs_mask
  return %row, %column, %exists : !lhs_index, !lhs_index, !lhs_mask
}

// The rows and the columns of a tile that starts at (i, j), and which of them are below (m, n).
func.func private @acc_places(%i: index, %j: index, %m: index, %n: index) -> (!acc_index, !acc_index, !acc_mask) {
  %down = vector.step : vector<${BM}xindex>
  %own_down = vector.broadcast %down : vector<${BM}xindex> to vector<${BN}x${BM}xindex>
  %own_row = vector.transpose %own_down, [1, 0] : vector<${BN}x${BM}xindex> to !acc_index
  %own_across = vector.step : vector<${BN}xindex>
  %own_column = vector.broadcast %own_across : vector<${BN}xindex> to !acc_index
  %top = vector.broadcast %i : index to !acc_index
  %left = vector.broadcast %j : index to !acc_index
  %bottom = vector.broadcast %m : index to !acc_index
  %right = vector.broadcast %n : index to !acc_index
  %row = arith.addi %top, %own_row : !acc_index
  %column = arith.addi %left, %own_column : !acc_index
  %row_exists = arith.cmpi slt, %row, %bottom : !acc_index
  %column_exists = arith.cmpi ult, %column, %right : !acc_index
  %exists = arith.andi %row_exists, %column_exists : !acc_mask
  return %row, %column, %exists : !acc_index, !acc_index, !acc_mask
}

// Masks that compare a vector.step with a bound.
func.func @compared(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %row, %column, %inside = func.call @lhs_places(%i, %l, %m, %k) : (index, index, index, index) -> (!lhs_index, !lhs_index, !lhs_mask)
      %x = vector.transfer_read %a[%i, %l], %pad, %inside {in_bounds = [true, true]} : !matrix, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    %row, %column, %kept = func.call @acc_places(%i, %j, %m, %n) : (index, index, index, index) -> (!acc_index, !acc_index, !acc_mask)
    vector.maskedstore %c[%i, %j], %kept, %sum : !result, !acc_mask, !acc
  }
  return
}

// A gather and a scatter whose offsets are affine.
func.func @gathered(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %none = arith.constant dense<0.0> : !lhs
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %pitch = memref.dim %a, %c1 : !matrix
  %pitches = vector.broadcast %pitch : index to !lhs_index
  %c_pitch = memref.dim %c, %c1 : !result
  %c_pitches = vector.broadcast %c_pitch : index to !acc_index
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %row, %column, %inside = func.call @lhs_places(%i, %l, %m, %k) : (index, index, index, index) -> (!lhs_index, !lhs_index, !lhs_mask)
      %starts = arith.muli %row, %pitches : !lhs_index
      %offsets = arith.addi %starts, %column : !lhs_index
      %x = vector.gather %a[%c0, %c0] [%offsets], %inside, %none : !matrix, !lhs_index, !lhs_mask, !lhs into !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    %row, %column, %kept = func.call @acc_places(%i, %j, %m, %n) : (index, index, index, index) -> (!acc_index, !acc_index, !acc_mask)
    %starts = arith.muli %row, %c_pitches : !acc_index
    %offsets = arith.addi %starts, %column : !acc_index
    vector.scatter %c[%c0, %c0] [%offsets], %kept, %sum : !result, !acc_index, !acc_mask, !acc
  }
  return
}

// A gather from the start of the tile, whose offsets are i32.
func.func @narrow_offsets(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %none = arith.constant dense<0.0> : !lhs
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %own:3 = func.call @lhs_places(%c0, %c0, %m, %k) : (index, index, index, index) -> (!lhs_index, !lhs_index, !lhs_mask)
  %row = arith.index_cast %own#0 : !lhs_index to vector<${BM}x${BK}xi32>
  %column = arith.index_cast %own#1 : !lhs_index to vector<${BM}x${BK}xi32>
  %pitch = memref.dim %a, %c1 : !matrix
  %pitch32 = arith.index_cast %pitch : index to i32
  %pitches = vector.broadcast %pitch32 : i32 to vector<${BM}x${BK}xi32>
  %starts = arith.muli %row, %pitches : vector<${BM}x${BK}xi32>
  %offsets = arith.addi %starts, %column : vector<${BM}x${BK}xi32>
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %height = arith.subi %m, %i : index
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %depth = arith.subi %k, %l : index
      %inside = vector.create_mask %height, %depth : !lhs_mask
      %x = vector.gather %a[%i, %l] [%offsets], %inside, %none : !matrix, vector<${BM}x${BK}xi32>, !lhs_mask, !lhs into !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// A tile of offsets that the loop moves on, as Triton's kernels move pointers.
func.func @carried_offsets(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %none = arith.constant dense<0.0> : !lhs
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %pitch = memref.dim %a, %c1 : !matrix
  %pitches = vector.broadcast %pitch : index to !lhs_index
  %forward = arith.constant dense<${BK}> : !lhs_index
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %first:3 = func.call @lhs_places(%i, %c0, %m, %k) : (index, index, index, index) -> (!lhs_index, !lhs_index, !lhs_mask)
    %starts = arith.muli %first#0, %pitches : !lhs_index
    %origin = arith.addi %starts, %first#1 : !lhs_index
    %sum, %end = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero, %offsets = %origin) -> (!acc, !lhs_index) {
      %places:3 = func.call @lhs_places(%i, %l, %m, %k) : (index, index, index, index) -> (!lhs_index, !lhs_index, !lhs_mask)
      %x = vector.gather %a[%c0, %c0] [%offsets], %places#2, %none : !matrix, !lhs_index, !lhs_mask, !lhs into !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      %moved = arith.addi %offsets, %forward : !lhs_index
      scf.yield %next, %moved : !acc, !lhs_index
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// A view that the loop moves on.
func.func @carried_view(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %height = arith.subi %m, %i : index
    %first = memref.subview %a[%i, 0] [%height, %k] [1, 1] : !matrix to !part
    %sum, %end = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero, %rest = %first) -> (!acc, !part) {
      %x = vector.transfer_read %rest[%c0, %c0], %pad : !part, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      %rows = memref.dim %rest, %c0 : !part
      %left = memref.dim %rest, %c1 : !part
      %fewer = arith.subi %left, %bk : index
      %moved = memref.subview %rest[0, ${BK}] [%rows, %fewer] [1, 1] : !part to !part
      scf.yield %next, %moved : !acc, !part
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// Addresses that the source computes, for memref.reinterpret_cast.
func.func @reinterpreted(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %pitch = memref.dim %a, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %height = affine.min #rows(%i)[%m]
    %start = arith.muli %i, %pitch : index
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %depth = affine.min #depth(%l)[%k]
      %offset = arith.addi %start, %l : index
      %a_tile = memref.reinterpret_cast %a to offset: [%offset], sizes: [%height, %depth], strides: [%pitch, 1] : !matrix to !part
      %x = vector.transfer_read %a_tile[%c0, %c0], %pad : !part, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// A loop that counts its trips, and carries its index.
func.func @counted(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %trips = arith.ceildivsi %k, %bk : index
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum, %end = scf.for %trip = %c0 to %trips step %c1 iter_args(%acc = %zero, %l = %c0) -> (!acc, index) {
      %x = vector.transfer_read %a[%i, %l], %pad : !matrix, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      %moved = arith.addi %l, %bk : index
      scf.yield %next, %moved : !acc, index
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// An scf.while.
func.func @while_loop(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum, %end = scf.while (%acc = %zero, %l = %c0) : (!acc, index) -> (!acc, index) {
      %more = arith.cmpi slt, %l, %k : index
      scf.condition(%more) %acc, %l : !acc, index
    } do {
    ^bb0(%acc: !acc, %l: index):
      %x = vector.transfer_read %a[%i, %l], %pad : !matrix, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      %moved = arith.addi %l, %bk : index
      scf.yield %next, %moved : !acc, index
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// Indices, bounds and a loop in i32.
func.func @narrow_indices(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bm = arith.constant ${BM} : index
  %bn = arith.constant ${BN} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %zero32 = arith.constant 0 : i32
  %bm32 = arith.constant ${BM} : i32
  %bk32 = arith.constant ${BK} : i32
  %m32 = arith.index_cast %m : index to i32
  %k32 = arith.index_cast %k : index to i32
  %down = arith.ceildivui %m, %bm : index
  %across = arith.ceildivui %n, %bn : index
  scf.forall (%row, %column) in (%down, %across) {
    %row32 = arith.index_cast %row : index to i32
    %i32 = arith.muli %row32, %bm32 : i32
    %i = arith.index_cast %i32 : i32 to index
    %j = arith.muli %column, %bn : index
    %height32 = arith.subi %m32, %i32 : i32
    %height = arith.index_cast %height32 : i32 to index
    %sum = scf.for %l32 = %zero32 to %k32 step %bk32 iter_args(%acc = %zero) -> !acc : i32 {
      %l = arith.index_cast %l32 : i32 to index
      %depth32 = arith.subi %k32, %l32 : i32
      %depth = arith.index_cast %depth32 : i32 to index
      %inside = vector.create_mask %height, %depth : !lhs_mask
      %x = vector.transfer_read %a[%i, %l], %pad, %inside : !matrix, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// A flat grid, taken apart by the affine dialect.
func.func @delinearized(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bm = arith.constant ${BM} : index
  %bn = arith.constant ${BN} : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %down = affine.apply affine_map<()[m] -> (m ceildiv ${BM})>()[%m]
  %across = affine.apply affine_map<()[n] -> (n ceildiv ${BN})>()[%n]
  %tiles = arith.muli %down, %across : index
  scf.forall (%tile) in (%tiles) {
    %row, %column = affine.delinearize_index %tile into (%down, %across) : index, index
    %i = arith.muli %row, %bm : index
    %j = arith.muli %column, %bn : index
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %a[%i, %l], %pad : !matrix, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// a through memref.transpose and a permutation map, and b through memref.transpose, as k x n.
func.func @transposed_views(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %a_turned = memref.transpose %a (r, c) -> (c, r) : !matrix to memref<?x?xf16, strided<[1, ?]>>
  %b_turned = memref.transpose %b (r, c) -> (c, r) : !matrix to memref<?x?xf16, strided<[1, ?]>>
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %a_turned[%l, %i], %pad {permutation_map = affine_map<(r, c) -> (c, r)>} : memref<?x?xf16, strided<[1, ?]>>, !lhs
      %y = vector.transfer_read %b_turned[%l, %j], %pad : memref<?x?xf16, strided<[1, ?]>>, vector<${BK}x${BN}xf16>
      %next = vector.contract {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
                               iterator_types = ["parallel", "parallel", "reduction"]}
          %x, %y, %acc : !lhs, vector<${BK}x${BN}xf16> into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// The operands in the other order.
func.func @swapped(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %a[%i, %l], %pad : !matrix, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract {indexing_maps = [affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (m, n)>],
                               iterator_types = ["parallel", "parallel", "reduction"]}
          %y, %x, %acc : !rhs, !lhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// Operands that are extended to f32, and then lose a unit dimension.
func.func @extended(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %a_rows = memref.dim %a, %c0 : !matrix
  %a_columns = memref.dim %a, %c1 : !matrix
  %slabs = memref.expand_shape %a [[0, 1], [2]] output_shape [1, %a_rows, %a_columns] : !matrix into memref<1x?x?xf16>
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %slab = vector.transfer_read %slabs[%c0, %i, %l], %pad : memref<1x?x?xf16>, vector<1x${BM}x${BK}xf16>
      %wide_slab = arith.extf %slab : vector<1x${BM}x${BK}xf16> to vector<1x${BM}x${BK}xf32>
      %wide_x = vector.extract %wide_slab[0] : vector<${BM}x${BK}xf32> from vector<1x${BM}x${BK}xf32>
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %wide_y = arith.extf %y : !rhs to vector<${BN}x${BK}xf32>
      %next = vector.contract #product %wide_x, %wide_y, %acc : vector<${BM}x${BK}xf32>, vector<${BN}x${BK}xf32> into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// All three are batches of matrices, and every tile has a unit dimension.
func.func @batched_tiles(%a: memref<?x?x?xf16> {tile.align = 16}, %b: memref<?x?x?xf16> {tile.align = 16}, %c: memref<?x?x?xf32> {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %c2 = arith.constant 2 : index
  %batches = memref.dim %c, %c0 : memref<?x?x?xf32>
  %m = memref.dim %c, %c1 : memref<?x?x?xf32>
  %n = memref.dim %b, %c1 : memref<?x?x?xf16>
  %k = memref.dim %b, %c2 : memref<?x?x?xf16>
  %zeros = arith.constant dense<0.0> : vector<1x${BM}x${BN}xf32>
  scf.forall (%batch, %i, %j) = (0, 0, 0) to (%batches, %m, %n) step (1, ${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zeros) -> vector<1x${BM}x${BN}xf32> {
      %x = vector.transfer_read %a[%batch, %i, %l], %pad : memref<?x?x?xf16>, vector<1x${BM}x${BK}xf16>
      %y = vector.transfer_read %b[%batch, %j, %l], %pad : memref<?x?x?xf16>, vector<1x${BN}x${BK}xf16>
      %next = vector.contract {indexing_maps = [affine_map<(b, m, n, k) -> (b, m, k)>, affine_map<(b, m, n, k) -> (b, n, k)>, affine_map<(b, m, n, k) -> (b, m, n)>],
                               iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
          %x, %y, %acc : vector<1x${BM}x${BK}xf16>, vector<1x${BN}x${BK}xf16> into vector<1x${BM}x${BN}xf32>
      scf.yield %next : vector<1x${BM}x${BN}xf32>
    }
    vector.transfer_write %sum, %c[%batch, %i, %j] : vector<1x${BM}x${BN}xf32>, memref<?x?x?xf32>
  }
  return
}

// Batches of matrices, through subviews that drop a dimension.
func.func @batched_views(%a: memref<?x?x?xf16> {tile.align = 16}, %b: memref<?x?x?xf16> {tile.align = 16}, %c: memref<?x?x?xf32> {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %c2 = arith.constant 2 : index
  %batches = memref.dim %c, %c0 : memref<?x?x?xf32>
  %m = memref.dim %c, %c1 : memref<?x?x?xf32>
  %n = memref.dim %b, %c1 : memref<?x?x?xf16>
  %k = memref.dim %b, %c2 : memref<?x?x?xf16>
  scf.forall (%batch, %i, %j) = (0, 0, 0) to (%batches, %m, %n) step (1, ${BM}, ${BN}) {
    %height = affine.min #rows(%i)[%m]
    %a_rows = memref.subview %a[%batch, %i, 0] [1, %height, %k] [1, 1, 1] : memref<?x?x?xf16> to !part
    %b_matrix = memref.subview %b[%batch, 0, 0] [1, %n, %k] [1, 1, 1] : memref<?x?x?xf16> to !part
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %a_rows[%c0, %l], %pad : !part, !lhs
      %y = vector.transfer_read %b_matrix[%j, %l], %pad : !part, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    %slab = vector.broadcast %sum : !acc to vector<1x${BM}x${BN}xf32>
    vector.transfer_write %slab, %c[%batch, %i, %j] : vector<1x${BM}x${BN}xf32>, memref<?x?x?xf32>
  }
  return
}

// The rows of a are cut into groups of 8, and joined again.
func.func @expanded(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %c8 = arith.constant 8 : index
  %a_rows = memref.dim %a, %c0 : !matrix
  %groups = arith.divui %k, %c8 : index
  %grouped = memref.expand_shape %a [[0], [1, 2]] output_shape [%a_rows, %groups, 8] : !matrix into memref<?x?x8xf16>
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %group = arith.divui %l, %c8 : index
      %slab = vector.transfer_read %grouped[%i, %group, %c0], %pad : memref<?x?x8xf16>, vector<${BM}x${BK/8}x8xf16>
      %x = vector.shape_cast %slab : vector<${BM}x${BK/8}x8xf16> to !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// a is [2, rows / 2, k], and is collapsed.
func.func @collapsed(%a: memref<?x?x?xf16> {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %rows = memref.collapse_shape %a [[0, 1], [2]] : memref<?x?x?xf16> into !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %rows[%i, %l], %pad : !matrix, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// A flat grid, taken apart in i32.
func.func @divided_narrow(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %bm = arith.constant ${BM} : index
  %bn = arith.constant ${BN} : index
  %down = arith.ceildivui %m, %bm : index
  %across = arith.ceildivui %n, %bn : index
  %tiles = arith.muli %down, %across : index
  %across32 = arith.index_cast %across : index to i32
  scf.forall (%tile) in (%tiles) {
    %tile32 = arith.index_cast %tile : index to i32
    %row32 = arith.divsi %tile32, %across32 : i32
    %column32 = arith.remsi %tile32, %across32 : i32
    %row = arith.index_cast %row32 : i32 to index
    %column = arith.index_cast %column32 : i32 to index
    %i = arith.muli %row, %bm : index
    %j = arith.muli %column, %bn : index
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %a[%i, %l], %pad : !matrix, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// A flat grid that is counted in i32 too.
func.func @counted_narrow(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %bm = arith.constant ${BM} : i32
  %bn = arith.constant ${BN} : i32
  %m32 = arith.index_cast %m : index to i32
  %n32 = arith.index_cast %n : index to i32
  %down = arith.ceildivsi %m32, %bm : i32
  %across = arith.ceildivsi %n32, %bn : i32
  %tiles32 = arith.muli %down, %across : i32
  %tiles = arith.index_cast %tiles32 : i32 to index
  scf.forall (%tile) in (%tiles) {
    %pid = arith.index_cast %tile : index to i32
    %row = arith.divsi %pid, %across : i32
    %column = arith.remsi %pid, %across : i32
    %i32 = arith.muli %row, %bm : i32
    %j32 = arith.muli %column, %bn : i32
    %i = arith.index_cast %i32 : i32 to index
    %j = arith.index_cast %j32 : i32 to index
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %a[%i, %l], %pad : !matrix, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// A flat grid that goes down bands of 8 rows.
func.func @grouped(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %bm = arith.constant ${BM} : index
  %bn = arith.constant ${BN} : index
  %down = arith.ceildivui %m, %bm : index
  %across = arith.ceildivui %n, %bn : index
  %tiles = arith.muli %down, %across : index
  %group = arith.constant 8 : index
  scf.forall (%pid) in (%tiles) {
    %in_group = arith.muli %group, %across : index
    %band = arith.divui %pid, %in_group : index
    %first = arith.muli %band, %group : index
    %left = arith.subi %down, %first : index
    %height = arith.minsi %left, %group : index
    %within = arith.remui %pid, %in_group : index
    %step = arith.remui %within, %height : index
    %row = arith.addi %first, %step : index
    %column = arith.divui %within, %height : index
    %i = arith.muli %row, %bm : index
    %j = arith.muli %column, %bn : index
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %a[%i, %l], %pad : !matrix, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// The same in i32.
func.func @grouped_narrow(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %bm = arith.constant ${BM} : i32
  %bn = arith.constant ${BN} : i32
  %m32 = arith.index_cast %m : index to i32
  %n32 = arith.index_cast %n : index to i32
  %down = arith.ceildivsi %m32, %bm : i32
  %across = arith.ceildivsi %n32, %bn : i32
  %tiles32 = arith.muli %down, %across : i32
  %tiles = arith.index_cast %tiles32 : i32 to index
  %group = arith.constant 8 : i32
  scf.forall (%tile) in (%tiles) {
    %pid = arith.index_cast %tile : index to i32
    %in_group = arith.muli %group, %across : i32
    %band = arith.divsi %pid, %in_group : i32
    %first = arith.muli %band, %group : i32
    %left = arith.subi %down, %first : i32
    %height = arith.minsi %left, %group : i32
    %within = arith.remsi %pid, %in_group : i32
    %step = arith.remsi %within, %height : i32
    %row = arith.addi %first, %step : i32
    %column = arith.divsi %within, %height : i32
    %i32 = arith.muli %row, %bm : i32
    %j32 = arith.muli %column, %bn : i32
    %i = arith.index_cast %i32 : i32 to index
    %j = arith.index_cast %j32 : i32 to index
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %a[%i, %l], %pad : !matrix, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// A select zeroes what lies outside a box.
func.func @selected(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %none = arith.constant dense<0.0> : !lhs
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %height = arith.subi %m, %i : index
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %all = vector.transfer_read %a[%i, %l], %pad : !matrix, !lhs
      %depth = arith.subi %k, %l : index
      %inside = vector.create_mask %height, %depth : !lhs_mask
      %x = arith.select %inside, %all, %none : !lhs_mask, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// Both operands are negated.
func.func @negated(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %p = vector.transfer_read %a[%i, %l], %pad : !matrix, !lhs
      %x = arith.negf %p : !lhs
      %q = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %y = arith.negf %q : !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// An operand is cast to integers and back.
func.func @reinterpreted_bits(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %p = vector.transfer_read %a[%i, %l], %pad : !matrix, !lhs
      %bits = arith.bitcast %p : !lhs to vector<${BM}x${BK}xi16>
      %x = arith.bitcast %bits : vector<${BM}x${BK}xi16> to !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// A branch skips the steps past the end.
func.func @guarded(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %exists = arith.cmpi slt, %l, %k : index
      %new = scf.if %exists -> !acc {
        %x = vector.transfer_read %a[%i, %l], %pad : !matrix, !lhs
        %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
        %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
        scf.yield %next : !acc
      } else {
        scf.yield %acc : !acc
      }
      scf.yield %new : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// The result is written as a tile of rank 3.
func.func @unit_result(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %a[%i, %l], %pad : !matrix, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    %heads = memref.expand_shape %c [[0, 1], [2]] output_shape [1, %m, %n] : !result into memref<1x?x?xf32>
    %slab = vector.broadcast %sum : !acc to vector<1x${BM}x${BN}xf32>
    vector.transfer_write %slab, %heads[%c0, %i, %j] : vector<1x${BM}x${BN}xf32>, memref<1x?x?xf32>
  }
  return
}

// The result is inserted into a tile of rank 3.
func.func @inserted(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %blank = ub.poison : vector<1x${BM}x${BN}xf32>
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %a[%i, %l], %pad : !matrix, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    %heads = memref.expand_shape %c [[0, 1], [2]] output_shape [1, %m, %n] : !result into memref<1x?x?xf32>
    %slab = vector.insert %sum, %blank[0] : !acc into vector<1x${BM}x${BN}xf32>
    vector.transfer_write %slab, %heads[%c0, %i, %j] : vector<1x${BM}x${BN}xf32>, memref<1x?x?xf32>
  }
  return
}

// An operand is extracted from a read of rank 3.
func.func @extracted(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %rows = memref.dim %a, %c0 : !matrix
  %pitch = memref.dim %a, %c1 : !matrix
  %heads = memref.expand_shape %a [[0, 1], [2]] output_shape [1, %rows, %pitch] : !matrix into memref<1x?x?xf16>
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %slab = vector.transfer_read %heads[%c0, %i, %l], %pad : memref<1x?x?xf16>, vector<1x${BM}x${BK}xf16>
      %x = vector.extract %slab[0] : !lhs from vector<1x${BM}x${BK}xf16>
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// Each tile is transposed twice: by a permutation map, and by an op.
func.func @permuted(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %turned = vector.transfer_read %a[%i, %l], %pad {permutation_map = affine_map<(i, l) -> (l, i)>} : !matrix, vector<${BK}x${BM}xf16>
      %x = vector.transpose %turned, [1, 0] : vector<${BK}x${BM}xf16> to !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    %result = vector.transpose %sum, [1, 0] : !acc to vector<${BN}x${BM}xf32>
    vector.transfer_write %result, %c[%i, %j] {permutation_map = affine_map<(i, j) -> (j, i)>} : vector<${BN}x${BM}xf32>, !result
  }
  return
}

// Casts hide the strides.
func.func @cast(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %any_a = memref.cast %a : !matrix to memref<?x?xf16, strided<[?, ?], offset: ?>>
  %any_b = memref.cast %b : !matrix to memref<?x?xf16, strided<[?, ?], offset: ?>>
  %same_b = memref.cast %any_b : memref<?x?xf16, strided<[?, ?], offset: ?>> to !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %any_a[%i, %l], %pad : memref<?x?xf16, strided<[?, ?], offset: ?>>, !lhs
      %y = vector.transfer_read %same_b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// An affine loop counts the steps.
func.func @affine_loop(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = affine.for %step = 0 to affine_map<()[k] -> (k ceildiv ${BK})>()[%k] iter_args(%acc = %zero) -> !acc {
      %l = affine.apply affine_map<(step) -> (step * ${BK})>(%step)
      %x = vector.transfer_read %a[%i, %l], %pad : !matrix, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      affine.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !result
  }
  return
}

// A masked load and a masked store.
func.func @masked_load(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !result {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !result
  %n = memref.dim %b, %c0 : !matrix
  %k = memref.dim %b, %c1 : !matrix
  %none = arith.constant dense<0.0> : !lhs
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %height = arith.subi %m, %i : index
    %width = arith.subi %n, %j : index
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %depth = arith.subi %k, %l : index
      %inside = vector.create_mask %height, %depth : !lhs_mask
      %x = vector.maskedload %a[%i, %l], %inside, %none : !matrix, !lhs_mask, !lhs into !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    %kept = vector.create_mask %height, %width : !acc_mask
    vector.maskedstore %c[%i, %j], %kept, %sum : !result, !acc_mask, !acc
  }
  return
}
