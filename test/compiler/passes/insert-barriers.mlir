// RUN: tilec-opt %s --insert-barriers | FileCheck %s --implicit-check-not=tile.barrier

!row = vector<256xf32>
!buffer = !tile.buffer<!row, swizzle = 0>

module attributes {tile.target = "sm_80"} {
  // Two writes to different places share one barrier, and reads need none between them.
  // CHECK-LABEL: @read_after_write
  // CHECK-COUNT-2: tile.store_shared
  // CHECK: tile.barrier
  // CHECK-COUNT-3: tile.load_shared
  func.func @read_after_write(%v: !row) {
    %a = tile.alloc at 0 : !buffer
    %b = tile.alloc at 1024 : !buffer
    tile.store_shared %v, %a : !buffer
    tile.store_shared %v, %b : !buffer
    %0 = tile.load_shared %a : !buffer to !row
    %1 = tile.load_shared %a : !buffer to !row
    %2 = tile.load_shared %b : !buffer to !row
    return
  }

  // CHECK-LABEL: @reused_place
  // CHECK: tile.load_shared
  // CHECK: tile.barrier
  // CHECK: tile.store_shared
  func.func @reused_place() {
    %a = tile.alloc at 0 : !buffer
    %v = tile.load_shared %a : !buffer to !row
    %b = tile.alloc at 512 : !buffer
    tile.store_shared %v, %b : !buffer
    return
  }

  // The second barrier keeps the next trip's write from this trip's read.
  // CHECK-LABEL: @loop
  // CHECK: scf.for
  // CHECK-COUNT-2: tile.barrier
  // CHECK: }
  func.func @loop(%v: !row, %n: index) {
    %a = tile.alloc at 0 : !buffer
    scf.for %i = %n to %n step %n {
      tile.store_shared %v, %a : !buffer
      %w = tile.load_shared %a : !buffer to !row
    }
    return
  }
}
