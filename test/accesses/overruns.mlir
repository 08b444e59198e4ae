// Accesses that leave a dimension of their memref if %n is too large, and yet stay in its buffer.
// test_overruns.py passes a matrix of 256 x 128.
!matrix = memref<?x?xf16>
!part = memref<?x?xf16, strided<[?, 1], offset: ?>>
!row = memref<?xf16, strided<[1], offset: ?>>
!tile = vector<64x32xf16>
!sums = vector<64x64xf32>
#product = {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
            iterator_types = ["parallel", "parallel", "reduction"]}

func.func @strided(%x: !matrix {tile.align = 16}, %y: !matrix {tile.align = 16}, %n: index) {
  %c2 = arith.constant 2 : index
  scf.forall (%i, %j) in (4, %n) {
    %even = arith.muli %j, %c2 : index
    %v = memref.load %x[%i, %even] : !matrix // strided
    memref.store %v, %y[%i, %j] : !matrix
  }
  return
}

// Each even column moves %n to the left, and further by its element, which is zero.
func.func @indirect(%x: !matrix {tile.align = 16}, %y: !matrix {tile.align = 16}, %n: index) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  scf.forall (%i, %j) = (1, 10) to (4, 100) step (1, 1) {
    %v = memref.load %x[%i, %j] : !matrix
    %zero = arith.fptosi %v : f16 to i32
    %key = arith.index_cast %zero : i32 to index
    %own = arith.addi %key, %j : index
    %place = arith.subi %own, %n : index
    %parity = arith.remui %j, %c2 : index
    %isEven = arith.cmpi eq, %parity, %c0 : index
    scf.if %isEven {
      memref.store %v, %y[%i, %place] : !matrix // indirect
    }
  }
  return
}

func.func @row_view(%x: !matrix {tile.align = 16}, %y: !matrix {tile.align = 16}, %n: index) {
  %c20 = arith.constant 20 : index
  scf.forall (%i, %j) in (4, %n) {
    %row = memref.subview %x[%i, 0] [1, %c20] [1, 1] : !matrix to !row
    %v = memref.load %row[%j] : !row // row_view
    memref.store %v, %y[%i, %j] : !matrix
  }
  return
}

// The tile starts at row %n of a view of 72 rows.
func.func @past_view(%x: !matrix {tile.align = 16}, %y: !matrix {tile.align = 16}, %n: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c72 = arith.constant 72 : index
  %pad = arith.constant 0.0 : f16
  scf.forall (%i) = (0) to (128) step (64) {
    %view = memref.subview %x[%i, 0] [%c72, %c32] [1, 1] : !matrix to !part
    %v = vector.transfer_read %view[%n, %c0], %pad {in_bounds = [true, true]} : !part, !tile // past_view
    vector.transfer_write %v, %y[%i, %c0] : !tile, !matrix
  }
  return
}

// The tile starts %n rows before its view, in a loop that feeds a product.
func.func @before_view(%x: !matrix {tile.align = 16}, %y: !matrix {tile.align = 16}, %n: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !sums
  %first = arith.subi %c0, %n : index
  scf.forall (%i) = (64) to (192) step (64) {
    %view = memref.subview %x[%i, 0] [%c64, %c128] [1, 1] : !matrix to !part
    %sum = scf.for %l = %c0 to %c128 step %c32 iter_args(%acc = %zero) -> !sums {
      %v = vector.transfer_read %view[%first, %l], %pad : !part, !tile // before_view
      %w = vector.transfer_read %x[%c0, %l], %pad : !matrix, !tile
      %next = vector.contract #product %v, %w, %acc : !tile, !tile into !sums
      scf.yield %next : !sums
    }
    %narrow = arith.truncf %sum : !sums to vector<64x64xf16>
    vector.transfer_write %narrow, %y[%i, %c0] : vector<64x64xf16>, !matrix
  }
  return
}

// A mask lets %n columns through, and the view has 20.
func.func @masked_view(%x: !matrix {tile.align = 16}, %y: !matrix {tile.align = 16}, %n: index) {
  %c0 = arith.constant 0 : index
  %c20 = arith.constant 20 : index
  %c64 = arith.constant 64 : index
  %ones = arith.constant dense<1.0> : !tile
  scf.forall (%i) = (0) to (128) step (64) {
    %view = memref.subview %y[%i, 0] [%c64, %c20] [1, 1] : !matrix to !part
    %mask = vector.create_mask %c64, %n : vector<64x32xi1>
    vector.transfer_write %ones, %view[%c0, %c0], %mask {in_bounds = [true, true]} : !tile, !part // masked_view
  }
  return
}

// Each row has two heads, and head %n is read as a tile of rank 3.
func.func @unit_dimension(%x: !matrix {tile.align = 16}, %y: !matrix {tile.align = 16}, %n: index) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f16
  %heads = memref.reinterpret_cast %x to offset: [0], sizes: [256, 2, 64], strides: [128, 64, 1] : !matrix to memref<256x2x64xf16>
  scf.forall (%i) = (0) to (128) step (64) {
    %slab = vector.transfer_read %heads[%i, %n, %c0], %pad {in_bounds = [true, true, true]} : memref<256x2x64xf16>, vector<64x1x32xf16> // unit_dimension
    %v = vector.shape_cast %slab : vector<64x1x32xf16> to !tile
    vector.transfer_write %v, %y[%i, %c0] : !tile, !matrix
  }
  return
}
