// RUN: tilec %s -t sm_80 --disable-pass pipeline-loops --stop-after split-loops \
// RUN:   | FileCheck %s --implicit-check-not=scf.for

!row = vector<64xf32>

// CHECK-LABEL: @bounds
// CHECK: scf.for {{.*}} to %[[WHOLE:[0-9]+]] step
// CHECK:   tile.store {{.*}} in_bounds [true]
// CHECK: scf.for {{.*}} = %[[WHOLE]] to
// CHECK:   tile.store {{.*}} in_bounds [false]
func.func @bounds(%x: memref<?xf32>, %n: index) {
  %c64 = arith.constant 64 : index
  %ones = arith.constant dense<1.0> : !row
  scf.forall (%first) in (1) {
    scf.for %i = %first to %n step %c64 {
      vector.transfer_write %ones, %x[%i] : !row, memref<?xf32>
    }
  }
  return
}

// A causal mask, as a select and as the bound of a store. The second loop
// starts from the first one's result.
// CHECK-LABEL: @masks
// CHECK: %[[STEADY:[0-9]+]] = scf.for
// CHECK-NOT: {{arith.select| mask |in_bounds \[false}}
// CHECK: scf.for {{.*}} iter_args(%{{.*}} = %[[STEADY]])
// CHECK:   arith.select
// CHECK:   tile.store {{.*}} in_bounds [false]
func.func @masks(%x: memref<?xf32>, %n: index, %limit: index) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %ones = arith.constant dense<1.0> : !row
  %lanes = vector.step : vector<64xindex>
  %limits = vector.broadcast %limit : index to vector<64xindex>
  scf.forall (%point) in (1) {
    scf.for %i = %c0 to %n step %c64 iter_args(%old = %ones) -> !row {
      %starts = vector.broadcast %i : index to vector<64xindex>
      %places = arith.addi %starts, %lanes : vector<64xindex>
      %visible = arith.cmpi slt, %places, %limits : vector<64xindex>
      %twice = arith.addf %old, %old : !row
      %new = arith.select %visible, %twice, %ones : vector<64xi1>, !row
      vector.maskedstore %x[%i], %visible, %new : memref<?xf32>, vector<64xi1>, !row
      scf.yield %new : !row
    }
  }
  return
}

// Where the place is loaded, nothing is known of it before the loop.
// CHECK-LABEL: @unknown
// CHECK: scf.for
// CHECK:   tile.store {{.*}} in_bounds [false]
func.func @unknown(%x: memref<?xf32>, %places: memref<?xindex>, %n: index) {
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<1.0> : !row
  scf.forall (%first) in (1) {
    scf.for %i = %first to %n step %c1 {
      %place = memref.load %places[%i] : memref<?xindex>
      vector.transfer_write %ones, %x[%place] : !row, memref<?xf32>
    }
  }
  return
}

// A group's number is a quotient of the counter.
// CHECK-LABEL: @groups
// CHECK: scf.for
// CHECK:   tile.store {{.*}} in_bounds [true]
// CHECK: scf.for
// CHECK:   tile.store {{.*}} in_bounds [false]
func.func @groups(%x: memref<?xf32>, %n: index) {
  %c32 = arith.constant 32 : index
  %c2048 = arith.constant 2048 : index
  %ones = arith.constant dense<1.0> : !row
  scf.forall (%first) in (1) {
    scf.for %i = %first to %n step %c2048 {
      %group = arith.divui %i, %c32 : index
      vector.transfer_write %ones, %x[%group] : !row, memref<?xf32>
    }
  }
  return
}
