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

// Writes the first `columns` of all but the last 69 rows of c, which may have fewer than that.
func.func @margins(%a: !matrix {tile.align = 16}, %w: !matrix {tile.align = 16}, %c: memref<?x?xf32> {tile.align = 16}, %columns: index) {
  %c0 = arith.constant 0 : index
  %c69 = arith.constant 69 : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %a, %c0 : !matrix
  %height = arith.subi %m, %c69 : index
  scf.forall (%i) = (0) to (%m) step (64) {
    %x = vector.transfer_read %a[%i, %c0], %pad : !matrix, !operand
    %y = vector.transfer_read %w[%c0, %c0], %pad : !matrix, !operand
    %sum = vector.contract {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
                            iterator_types = ["parallel", "parallel", "reduction"]} %x, %y, %zero : !operand, !operand into !acc
    %left = arith.subi %height, %i : index
    %inside = vector.create_mask %left, %columns : vector<64x64xi1>
    vector.transfer_write %sum, %c[%i, %c0], %inside : !acc, memref<?x?xf32>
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

// A select leaves a corner of each tile.
func.func @short_select(%a: !matrix {tile.align = 16}, %w: !matrix {tile.align = 16}, %c: memref<?x?xf32> {tile.align = 16}, %rows: index, %columns: index) {
  %c8 = arith.constant 8 : index
  %pad = arith.constant 0.0 : f16
  %none = arith.constant dense<0.0> : !operand
  scf.forall (%i) = (0) to (192) step (64) {
    %all = vector.transfer_read %a[%i, %c8], %pad : !matrix, !operand
    %inside = vector.create_mask %rows, %columns : vector<64x32xi1>
    %x = arith.select %inside, %all, %none : vector<64x32xi1>, !operand
    func.call @emit(%x, %w, %c, %i) : (!operand, !matrix, memref<?x?xf32>, index) -> ()
  }
  return
}

// The first %count tiles of c, down bands of %band rows. Each is a's first tile times w's.
func.func @some_bands(%a: !matrix {tile.align = 16}, %w: !matrix {tile.align = 16}, %c: memref<?x?x?xf32> {tile.align = 16}, %count: index, %band: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %pad = arith.constant 0.0 : f16
  scf.forall (%point) in (%count) {
    %planes = memref.dim %c, %c0 : memref<?x?x?xf32>
    %length = memref.dim %c, %c1 : memref<?x?x?xf32>
    %tiles = arith.divui %length, %c64 : index
    %down = arith.index_cast %planes : index to i32
    %across = arith.index_cast %tiles : index to i32
    %pid = arith.index_cast %point : index to i32
    %in_band = arith.muli %band, %across : i32
    %number = arith.divsi %pid, %in_band : i32
    %first = arith.muli %number, %band : i32
    %left = arith.subi %down, %first : i32
    %height = arith.minsi %left, %band : i32
    %step = arith.remsi %pid, %height : i32
    %row = arith.addi %first, %step : i32
    %within = arith.remsi %pid, %in_band : i32
    %column = arith.divsi %within, %height : i32
    %plane = arith.index_cast %row : i32 to index
    %tile = arith.index_cast %column : i32 to index
    %i = arith.muli %tile, %c64 : index
    %x = vector.transfer_read %a[%c0, %c0], %pad : !matrix, !operand
    %y = vector.transfer_read %w[%c0, %c0], %pad : !matrix, !operand
    %zero = arith.constant dense<0.0> : !acc
    %sum = vector.contract {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
                            iterator_types = ["parallel", "parallel", "reduction"]} %x, %y, %zero : !operand, !operand into !acc
    vector.transfer_write %sum, %c[%plane, %i, %c0] : !acc, memref<?x?x?xf32>
  }
  return
}
