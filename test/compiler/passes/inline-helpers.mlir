// RUN: tilec-opt %s --inline-helpers --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=call --implicit-check-not=private

module attributes {tile.target = "sm_80"} {
  func.func private @square(%x: f32) -> f32 {
    %y = arith.mulf %x, %x : f32
    return %y : f32
  }

  func.func private @fourth(%x: f32) -> f32 {
    %y = call @square(%x) : (f32) -> f32
    %z = call @square(%y) : (f32) -> f32
    return %z : f32
  }

  // A grid of one point survives, though upstream's inliner would fold it away.
  // CHECK-LABEL: func.func @nested
  // CHECK: scf.forall
  // CHECK:   %[[Y:.*]] = arith.mulf
  // CHECK:   %[[Z:.*]] = arith.mulf %[[Y]], %[[Y]]
  // CHECK:   memref.store %[[Z]]
  func.func @nested(%x: f32, %out: memref<1xf32>) {
    scf.forall (%i) in (1) {
      %y = func.call @fourth(%x) : (f32) -> f32
      memref.store %y, %out[%i] : memref<1xf32>
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  func.func private @again() {
    // expected-error @below {{@again calls itself; write the recursion as a loop}}
    call @again() : () -> ()
    return
  }

  func.func @recursive() {
    call @again() : () -> ()
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  func.func private @elsewhere()

  func.func @undefined() {
    // expected-error @below {{@elsewhere has no body; define it in this source}}
    call @elsewhere() : () -> ()
    return
  }
}
