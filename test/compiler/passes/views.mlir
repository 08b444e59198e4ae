// RUN: tilec-opt %s --split-input-file --verify-diagnostics | tilec-opt --split-input-file \
// RUN:   | FileCheck %s

!whole = !tile.buffer<vector<64x32xf16>>

// CHECK-LABEL: @round_trip
// CHECK: tile.part %{{.*}}[%arg1, %arg1] : {{.*}} to !tile.buffer<vector<16x32xf16>>
// CHECK: tile.transposed {{.*}} to !tile.buffer<vector<32x64xf16>>
// CHECK: tile.slice %arg0 [32, 16] : vector<64x32xf16> to vector<32x16xf16>
func.func @round_trip(%tile: vector<64x32xf16>, %i: i32) {
  %whole = tile.alloc : !whole
  %part = tile.part %whole[%i, %i] : !whole to !tile.buffer<vector<16x32xf16>>
  %turned = tile.transposed %whole : !whole to !tile.buffer<vector<32x64xf16>>
  %slice = tile.slice %tile [32, 16] : vector<64x32xf16> to vector<32x16xf16>
  return
}

// -----

func.func @large_part(%whole: !tile.buffer<vector<64xf16>>, %i: i32) {
  // expected-error @below {{takes 128 of 64 elements from 0; it must fit}}
  %part = tile.part %whole[%i] : !tile.buffer<vector<64xf16>> to !tile.buffer<vector<128xf16>>
  return
}

// -----

func.func @not_swapped(%whole: !tile.buffer<vector<8x4xf16>>) {
  // expected-error @below {{needs a result with the source's last two sizes swapped}}
  %turned = tile.transposed %whole : !tile.buffer<vector<8x4xf16>> to !tile.buffer<vector<8x4xf16>>
  return
}

// -----

func.func @misaligned_slice(%tile: vector<64xf16>) {
  // expected-error @below {{takes 16 of 64 elements from 8; it must fit, and start at a multiple of its size}}
  %slice = tile.slice %tile [8] : vector<64xf16> to vector<16xf16>
  return
}

// -----

!ring = !tile.buffer<vector<8x8xf16>, slots = 2>

func.func @part_of_a_ring(%ring: !ring, %i: i32) {
  // expected-error @below {{must be one buffer, such as a tile.slot of a ring}}
  %part = tile.part %ring[%i, %i] : !ring to !tile.buffer<vector<4x8xf16>>
  return
}

// -----

!ring = !tile.buffer<vector<8x8xf16>, slots = 2>

func.func @transposed_ring(%ring: !ring) {
  // expected-error @below {{must be one buffer, such as a tile.slot of a ring}}
  %turned = tile.transposed %ring : !ring to !tile.buffer<vector<8x8xf16>>
  return
}

// -----

!ring = !tile.buffer<vector<8x8xf16>, slots = 2>

func.func @load_of_a_ring(%ring: !ring) {
  // expected-error @below {{must be one buffer, such as a tile.slot of a ring}}
  %tile = tile.load_shared %ring : !ring
  return
}

// -----

!whole = !tile.buffer<vector<64x64xf16>>

func.func @no_wait(%x: !whole, %acc: vector<64x64xf32>) {
  %started = tile.mma_async "wgmma.m64k16.f16" %x, %x, %acc : !whole, !whole, vector<64x64xf32>
  // expected-error @below {{this uses a product that may still be running; pass it through tile.mma_wait first}}
  %twice = arith.addf %started, %acc : vector<64x64xf32>
  return
}
