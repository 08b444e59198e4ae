// RUN: tilec-opt %s --allocate-shared | FileCheck %s

!row = vector<256xf32>
!buffer = !tile.buffer<!row, swizzle = 0>

module attributes {tile.target = "sm_80"} {
  // CHECK-LABEL: @one_after_another
  // CHECK-SAME: tile.shared_bytes = 1024
  // CHECK-COUNT-2: tile.alloc at 0 :
  func.func @one_after_another(%v: !row) {
    %a = tile.alloc : !buffer
    tile.store_shared %v, %a : !buffer
    %b = tile.alloc : !buffer
    tile.store_shared %v, %b : !buffer
    return
  }

  // The next trip uses %a again, so it is alive while %b is.
  // CHECK-LABEL: @across_trips
  // CHECK-SAME: tile.shared_bytes = 2048
  // CHECK-DAG: tile.alloc at 0 :
  // CHECK-DAG: tile.alloc at 1024 :
  func.func @across_trips(%v: !row, %n: index) {
    %a = tile.alloc : !buffer
    scf.for %i = %n to %n step %n {
      %w = tile.load_shared %a : !buffer
      %b = tile.alloc : !buffer
      tile.store_shared %w, %b : !buffer
    }
    return
  }
}
