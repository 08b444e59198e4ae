// RUN: tilec %s -t sm_80 --stop-after infer-layouts | tilec-opt --mlir-print-local-scope | FileCheck %s

!matrix = memref<?x?xf32>
!square = vector<32x32xf32>

// Each lane takes 16 bytes, its neighbour takes the next, and nothing is converted.
// CHECK-LABEL: @elementwise
// CHECK: tile.load {{.*}}tile.layout = [[ROWS:#tile.layout<lanes = \[\[0, 4\], \[0, 8\][^>]*>]]
// CHECK-NOT: tile.convert_layout
// CHECK: arith.mulf {{.*}}tile.layout = [[ROWS]]
// CHECK-NOT: tile.convert_layout
// CHECK: tile.store
func.func @elementwise(%x: !matrix {tile.align = 16}) {
  %pad = arith.constant 0.0 : f32
  scf.forall (%i, %j) = (0, 0) to (64, 64) step (32, 32) {
    %v = vector.transfer_read %x[%i, %j], %pad {in_bounds = [true, true]} : !matrix, !square
    %w = arith.mulf %v, %v : !square
    vector.transfer_write %w, %x[%i, %j] {in_bounds = [true, true]} : !square, !matrix
  }
  return
}

// Both accesses are coalesced, at the price of one conversion.
// CHECK-LABEL: @transpose
// CHECK: tile.load
// CHECK: tile.convert_layout
// CHECK-NOT: tile.convert_layout
// CHECK: tile.store
func.func @transpose(%x: !matrix {tile.align = 16}, %y: !matrix {tile.align = 16}) {
  %pad = arith.constant 0.0 : f32
  scf.forall (%i, %j) = (0, 0) to (64, 64) step (32, 32) {
    %v = vector.transfer_read %x[%i, %j], %pad : !matrix, !square
    %w = vector.transpose %v, [1, 0] : !square to !square
    vector.transfer_write %w, %y[%j, %i] : !square, !matrix
  }
  return
}

// An accumulator stays in its instruction's layout from one trip to the next.
// RUN: tilec %examples/matmul.mlir -t sm_80 --stop-after infer-layouts \
// RUN:   | tilec-opt --mlir-print-local-scope | FileCheck %s --check-prefix=PRODUCT
// PRODUCT: scf.for
// PRODUCT-NOT: tile.convert_layout
// PRODUCT: tile.mma
// PRODUCT-SAME{LITERAL}: lanes = [[0, 2], [0, 4], [1, 0], [2, 0], [4, 0]]
// PRODUCT-NOT: tile.convert_layout
// PRODUCT: scf.yield
