// RUN: tilec-opt %s --insert-barriers | FileCheck %s --implicit-check-not=tile.barrier

!row = vector<256xf32>
!buffer = !tile.buffer<!row, swizzle = 0>
!ring = !tile.buffer<!row, slots = 2, swizzle = 0>
!whole = !tile.buffer<vector<16x32xf32>, swizzle = 0>
!part = !tile.buffer<vector<8x32xf32>, swizzle = 0>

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
    %0 = tile.load_shared %a : !buffer
    %1 = tile.load_shared %a : !buffer
    %2 = tile.load_shared %b : !buffer
    return
  }

  // CHECK-LABEL: @reused_place
  // CHECK: tile.load_shared
  // CHECK: tile.barrier
  // CHECK: tile.store_shared
  func.func @reused_place() {
    %a = tile.alloc at 0 : !buffer
    %v = tile.load_shared %a : !buffer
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
      %w = tile.load_shared %a : !buffer
    }
    return
  }

  // A ring needs one barrier a trip, since the trip reads one slot and writes another.
  // CHECK-LABEL: @ring
  // CHECK: scf.for
  // CHECK: tile.barrier
  // CHECK-NEXT: tile.load_shared
  func.func @ring(%n: index) {
    %ring = tile.alloc at 0 : !ring
    scf.for %i = %n to %n step %n {
      %number = arith.index_cast %i : index to i32
      %this = tile.slot %ring[%number] : !ring
      %next = tile.slot %ring[%number + 1] : !ring
      %v = tile.load_shared %this : !buffer
      tile.store_shared %v, %next : !buffer
    }
    return
  }

  // A view is of the same memory as its buffer.
  // CHECK-LABEL: @views
  // CHECK: tile.barrier
  // CHECK-NEXT: tile.load_shared
  func.func @views(%v: vector<16x32xf32>, %i: i32) {
    %whole = tile.alloc at 0 : !whole
    %part = tile.part %whole[%i, %i] : !whole to !part
    tile.store_shared %v, %whole : !whole
    %w = tile.load_shared %part : !part
    return
  }
}
