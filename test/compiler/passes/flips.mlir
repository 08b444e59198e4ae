// RUN: tilec %s -t vulkan1.2 --stop-after infer-swizzles | FileCheck %s

// Lanes write rows that lie four apart, and so would meet in the banks under the usual swizzle.
// CHECK: tile.alloc : !tile.buffer<vector<64x8xf32>, swizzle = 32, flips = [
#spread = #tile.layout<lanes = [[4, 0], [8, 0], [16, 0], [32, 0], [1, 0]], warps = []>
!tile = vector<64x8xf32>

func.func @flips(%x: memref<64x8xf32> {tile.align = 16}) attributes {tile.warps = 1} {
  scf.forall (%i) in (1) {
    %buffer = tile.alloc : !tile.buffer<!tile>
    %old = vector.load %x[%i, %i] : memref<64x8xf32>, !tile
    %pinned = tile.pin %old : !tile as #spread
    tile.store_shared %pinned, %buffer : !tile.buffer<!tile>
    %new = tile.load_shared %buffer : !tile.buffer<!tile>
    vector.store %new, %x[%i, %i] : memref<64x8xf32>, !tile
  }
  return
}
