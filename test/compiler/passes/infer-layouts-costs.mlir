// Where conversions go, and what is computed twice in place of one.
// RUN: tilec %s -t sm_80 --stop-after infer-layouts | FileCheck %s --implicit-check-not=tile.convert_layout

!matrix = memref<64x64xf32>
!square = vector<64x64xf32>
#down = affine_map<(i, j) -> (j, i)>

// The tile is narrowest in the middle.
// CHECK-LABEL: @narrowest
// CHECK: arith.trunci
// CHECK: tile.convert_layout {{.*}} : vector<64x64xi8>
// CHECK: arith.extsi
func.func @narrowest(%x: memref<64x64xi32> {tile.align = 16}, %y: memref<64x64xi32> {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  scf.forall (%i) in (1) {
    %v = vector.transfer_read %x[%c0, %c0], %pad : memref<64x64xi32>, vector<64x64xi32>
    %byte = arith.trunci %v : vector<64x64xi32> to vector<64x64xi8>
    %word = arith.extsi %byte : vector<64x64xi8> to vector<64x64xi32>
    %w = arith.muli %word, %word : vector<64x64xi32>
    vector.transfer_write %w, %y[%c0, %c0] {permutation_map = #down} : vector<64x64xi32>, memref<64x64xi32>
  }
  return
}

// Three accesses agree, so the first operand gives way.
// CHECK-LABEL: @majority
// CHECK: tile.load
// CHECK-NEXT: vector.transpose
// CHECK-NEXT: tile.convert_layout
// CHECK-COUNT-2: tile.load
func.func @majority(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !matrix {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  scf.forall (%i) in (1) {
    %u = vector.transfer_read %a[%c0, %c0], %pad {permutation_map = #down} : !matrix, !square
    %v = vector.transfer_read %b[%c0, %c0], %pad : !matrix, !square
    %w = vector.transfer_read %c[%c0, %c0], %pad : !matrix, !square
    %two = arith.addf %u, %v : !square
    %three = arith.mulf %two, %w : !square
    vector.transfer_write %three, %c[%c0, %c0] : !square, !matrix
  }
  return
}

// Two conversions around a loop cost less than one in it.
// CHECK-LABEL: @around_a_loop
// CHECK: tile.convert_layout
// CHECK: scf.for
// CHECK: scf.if
// CHECK: scf.yield
// CHECK: scf.yield
// CHECK: scf.yield
// CHECK: tile.convert_layout
// CHECK: tile.store
func.func @around_a_loop(%sum: !matrix {tile.align = 16}, %terms: memref<?x64x64xf32> {tile.align = 16}, %n: index, %adds: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0.0 : f32
  scf.forall (%i) in (1) {
    %first = vector.transfer_read %sum[%c0, %c0], %pad : !matrix, !square
    %last = scf.for %k = %c0 to %n step %c1 iter_args(%old = %first) -> !square {
      %term = vector.transfer_read %terms[%k, %c0, %c0], %pad {permutation_map = affine_map<(k, i, j) -> (j, i)>} : memref<?x64x64xf32>, !square
      %new = scf.if %adds -> !square {
        %more = arith.addf %old, %term : !square
        scf.yield %more : !square
      } else {
        %less = arith.subf %old, %term : !square
        scf.yield %less : !square
      }
      scf.yield %new : !square
    } {tile.stages = 1}
    vector.transfer_write %last, %sum[%c0, %c0] : !square, !matrix
  }
  return
}

// Only the branch that needs a conversion pays for it.
// CHECK-LABEL: @in_a_branch
// CHECK: vector.transpose
// CHECK-NEXT: scf.if
// CHECK-NEXT: tile.convert_layout
func.func @in_a_branch(%x: !matrix {tile.align = 16}, %y: !matrix {tile.align = 16}, %wanted: i1) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  scf.forall (%i) in (1) {
    %v = vector.transfer_read %x[%c0, %c0], %pad : !matrix, !square
    %w = vector.transpose %v, [1, 0] : !square to !square
    scf.if %wanted {
      vector.transfer_write %w, %y[%c0, %c0] : !square, !matrix
    }
  }
  return
}

// A sum of coordinates is cheap, and is computed in both layouts.
// CHECK-LABEL: @cheap
// CHECK-COUNT-2: arith.addi {{.*}} : vector<64x64xi32>
func.func @cheap(%x: memref<64x64xi32> {tile.align = 16}, %y: memref<64x64xi32> {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  scf.forall (%i) in (1) {
    %v = func.call @coordinates() : () -> vector<64x64xi32>
    vector.transfer_write %v, %x[%c0, %c0] : vector<64x64xi32>, memref<64x64xi32>
    vector.transfer_write %v, %y[%c0, %c0] {permutation_map = #down} : vector<64x64xi32>, memref<64x64xi32>
  }
  return
}

// Its sine is not.
// CHECK-LABEL: @dear
// CHECK-COUNT-1: tile.convert_layout
func.func @dear(%x: !matrix {tile.align = 16}, %y: !matrix {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  scf.forall (%i) in (1) {
    %whole = func.call @coordinates() : () -> vector<64x64xi32>
    %angle = arith.sitofp %whole : vector<64x64xi32> to !square
    %v = math.sin %angle : !square
    vector.transfer_write %v, %x[%c0, %c0] : !square, !matrix
    vector.transfer_write %v, %y[%c0, %c0] {permutation_map = #down} : !square, !matrix
  }
  return
}

func.func private @coordinates() -> vector<64x64xi32> {
  %step = vector.step : vector<64xindex>
  %line = arith.index_cast %step : vector<64xindex> to vector<64xi32>
  %columns = vector.broadcast %line : vector<64xi32> to vector<64x64xi32>
  %rows = vector.transpose %columns, [1, 0] : vector<64x64xi32> to vector<64x64xi32>
  %sum = arith.addi %rows, %columns : vector<64x64xi32>
  return %sum : vector<64x64xi32>
}
