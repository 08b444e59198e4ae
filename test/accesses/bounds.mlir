// Views and masks that cut a tile short inside their memref, where nothing else would.
!matrix = memref<?x?xf16>
!part = memref<?x?xf16, strided<[?, 1], offset: ?>>
!operand = vector<64x32xf16>
!acc = vector<64x64xf32>

// Multiplies by the transpose of w's first tile, so that the operand is copied asynchronously.
func.func private @emit(%x: !operand, %w: !matrix, %c: memref<?x?xf32>, %i: index) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %y = vector.transfer_read %w[%c0, %c0], %pad : !matrix, !operand
  %sum = vector.contract {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
                          iterator_types = ["parallel", "parallel", "reduction"]} %x, %y, %zero : !operand, !operand into !acc
  vector.transfer_write %sum, %c[%i, %c0] : !acc, memref<?x?xf32>
  return
}

// Only the first `rows` x `columns` of each tile of a exist.
func.func @short_view(%a: !matrix {tile.align = 16}, %w: !matrix {tile.align = 16}, %c: memref<?x?xf32> {tile.align = 16}, %rows: index, %columns: index) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f16
  %m = memref.dim %c, %c0 : memref<?x?xf32>
  scf.forall (%i) = (0) to (%m) step (64) {
    %view = memref.subview %a[%i, 8] [%rows, %columns] [1, 1] : !matrix to !part
    %x = vector.transfer_read %view[%c0, %c0], %pad : !part, !operand
    func.call @emit(%x, %w, %c, %i) : (!operand, !matrix, memref<?x?xf32>, index) -> ()
  }
  return
}

// The same by a mask, whose bounds may be any numbers.
func.func @short_mask(%a: !matrix {tile.align = 16}, %w: !matrix {tile.align = 16}, %c: memref<?x?xf32> {tile.align = 16}, %rows: index, %columns: index) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %none = arith.constant dense<0.0> : !operand
  %m = memref.dim %c, %c0 : memref<?x?xf32>
  scf.forall (%i) = (0) to (%m) step (64) {
    %inside = vector.create_mask %rows, %columns : vector<64x32xi1>
    %x = vector.maskedload %a[%i, %c8], %inside, %none : !matrix, vector<64x32xi1>, !operand into !operand
    func.call @emit(%x, %w, %c, %i) : (!operand, !matrix, memref<?x?xf32>, index) -> ()
  }
  return
}

// Writes only the first `rows` x `columns` of each tile of c.
func.func @short_write(%a: !matrix {tile.align = 16}, %w: !matrix {tile.align = 16}, %c: memref<?x?xf32> {tile.align = 16}, %rows: index, %columns: index) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : memref<?x?xf32>
  scf.forall (%i) = (0) to (%m) step (64) {
    %x = vector.transfer_read %a[%i, %c0], %pad : !matrix, !operand
    %y = vector.transfer_read %w[%c0, %c0], %pad : !matrix, !operand
    %sum = vector.contract {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
                            iterator_types = ["parallel", "parallel", "reduction"]} %x, %y, %zero : !operand, !operand into !acc
    %view = memref.subview %c[%i, 0] [%rows, %columns] [1, 1] : memref<?x?xf32> to memref<?x?xf32, strided<[?, 1], offset: ?>>
    vector.transfer_write %sum, %view[%c0, %c0] : !acc, memref<?x?xf32, strided<[?, 1], offset: ?>>
  }
  return
}

// Each tile is the page that a table names.
func.func @paged(%a: memref<?x64x32xf16> {tile.align = 16}, %w: !matrix {tile.align = 16}, %c: memref<?x?xf32> {tile.align = 16}, %pages: memref<?xindex> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %count = memref.dim %pages, %c0 : memref<?xindex>
  scf.forall (%number) in (%count) {
    %page = memref.load %pages[%number] : memref<?xindex>
    %view = memref.subview %a[%page, 0, 0] [1, 64, 32] [1, 1, 1] : memref<?x64x32xf16> to memref<64x32xf16, strided<[32, 1], offset: ?>>
    %x = vector.load %view[%c0, %c0] : memref<64x32xf16, strided<[32, 1], offset: ?>>, !operand
    %i = arith.muli %number, %c64 : index
    func.call @emit(%x, %w, %c, %i) : (!operand, !matrix, memref<?x?xf32>, index) -> ()
  }
  return
}

// The same through a unit dimension, which pads where the page lies past the last.
func.func @padded_pages(%a: memref<?x64x32xf16> {tile.align = 16}, %w: !matrix {tile.align = 16}, %c: memref<?x?xf32> {tile.align = 16}, %pages: memref<?xindex> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %pad = arith.constant 0.0 : f16
  %count = memref.dim %pages, %c0 : memref<?xindex>
  scf.forall (%number) in (%count) {
    %page = memref.load %pages[%number] : memref<?xindex>
    %slab = vector.transfer_read %a[%page, %c0, %c0], %pad : memref<?x64x32xf16>, vector<1x64x32xf16>
    %x = vector.extract %slab[0] : !operand from vector<1x64x32xf16>
    %i = arith.muli %number, %c64 : index
    func.call @emit(%x, %w, %c, %i) : (!operand, !matrix, memref<?x?xf32>, index) -> ()
  }
  return
}
