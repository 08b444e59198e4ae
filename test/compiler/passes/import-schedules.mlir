// RUN: tilec-opt %s --import-schedules --split-input-file --verify-diagnostics \
// RUN:   --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not='tile.stage ='

// A mark moves into its op's location, with its loop's line.
// CHECK-LABEL: @marks
func.func @marks(%x: memref<?xf32>, %n: index) {
  scf.for %i = %n to %n step %n {
    // CHECK: memref.load {{.*}} loc(fused<array<i64: 0, [[#LOOP:]]>>
    %v = memref.load %x[%i] {tile.stage = 0} : memref<?xf32>
    // CHECK-NEXT: arith.negf {{.*}} : f32 loc("
    %w = arith.negf %v : f32
    // CHECK-NEXT: arith.mulf {{.*}} loc(fused<array<i64: 2, [[#LOOP]]>>
    %y = arith.mulf %w, %w {tile.stage = 2} : f32
  }
  // CHECK-NEXT: } {tile.last_stage = 2 : i64} loc({{.*}}:[[#LOOP]]:3)
  return
}

// -----

func.func @too_early_through_an_unmarked_op(%x: f32, %n: index) {
  scf.for %i = %n to %n step %n {
    // expected-note @below {{the value comes from this op, in stage 2}}
    %a = arith.negf %x {tile.stage = 2} : f32
    %b = arith.negf %a : f32
    // expected-error @below {{this op is in stage 1, and uses a value that does not exist until stage 2; give it tile.stage = 2 or more}}
    %c = arith.negf %b {tile.stage = 1} : f32
  }
  return
}

// -----

func.func @too_early_within_a_region(%x: f32, %n: index, %condition: i1) {
  scf.for %i = %n to %n step %n {
    // expected-note @below {{in stage 1}}
    %a = arith.negf %x {tile.stage = 1} : f32
    // expected-error @below {{this op is in stage 0}}
    scf.if %condition {
      %b = arith.negf %a : f32
    } {tile.stage = 0}
  }
  return
}

// -----

// The iteration before is one stage ahead, and no more.
// CHECK-LABEL: @carried
func.func @carried(%x: f32, %n: index) {
  scf.for %i = %n to %n step %n iter_args(%old = %x) -> f32 {
    %a = arith.negf %old {tile.stage = 0} : f32
    %new = arith.negf %a {tile.stage = 1} : f32
    scf.yield %new : f32
  }
  return
}

// -----

func.func @carried_too_late(%x: f32, %n: index) {
  scf.for %i = %n to %n step %n iter_args(%old = %x) -> f32 {
    // expected-error @below {{this op is in stage 0, and uses a value that does not exist until stage 1}}
    %a = arith.negf %old {tile.stage = 0} : f32
    // expected-note @below {{in stage 2}}
    %new = arith.negf %a {tile.stage = 2} : f32
    scf.yield %new : f32
  }
  return
}
