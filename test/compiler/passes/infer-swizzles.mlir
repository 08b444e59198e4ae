// RUN: tilec-opt %s --infer-swizzles | FileCheck %s

// RUN: sed 's/ attributes {tile.warps = 1}//' %s | %exits 1 tilec-opt --infer-swizzles 2>&1 \
// RUN:   | FileCheck %s --check-prefix=EARLY
// EARLY: error: this kernel has no schedule; run choose-warps before this pass

// RUN: %exits 1 tilec %examples/matmul.mlir -t vulkan1.2 --disable-pass infer-swizzles -o %t.spv 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WITHOUT
// WITHOUT: error: this view has no place in its buffer; run infer-swizzles before this pass

module attributes {tile.target = "sm_90a"} {
  func.func @buffers(%slot: i32) attributes {tile.warps = 1} {
    // CHECK: <vector<64x128xf16>, swizzle = 128>
    %0 = tile.alloc : !tile.buffer<vector<64x128xf16>>
    // CHECK: <vector<64x96xf16>, swizzle = 64>
    %1 = tile.alloc : !tile.buffer<vector<64x96xf16>>
    // CHECK: <vector<64x5xf32>, swizzle = 0>
    %2 = tile.alloc : !tile.buffer<vector<64x5xf32>>
    // CHECK: <vector<64x64xf16>, swizzle = 32>
    %pinned = tile.alloc : !tile.buffer<vector<64x64xf16>, swizzle = 32>

    // CHECK: tile.load_shared {{.*}} !tile.buffer<vector<8x8xf32>, swizzle = 32>
    %ring = tile.alloc : !tile.buffer<vector<8x8xf32>, slots = 2>
    %one = tile.slot %ring[%slot] : !tile.buffer<vector<8x8xf32>, slots = 2>
    %v = tile.load_shared %one : !tile.buffer<vector<8x8xf32>>
    return
  }
}
