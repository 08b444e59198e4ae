// RUN: tilec-opt %s --draw-layouts -o /dev/null | FileCheck %s

// CHECK: vector<4x16xf32>: {{.*}} 2x16 lanes, 2x1 warps
// CHECK-NEXT: 0:0 0:1 {{.*}} 0:15{{$}}
// CHECK-NEXT: 0:16 0:17 {{.*}} 0:31{{$}}
// CHECK-NEXT: 1:0 1:1 {{.*}} 1:15{{$}}
// CHECK-NEXT: 1:16 1:17 {{.*}} 1:31{{$}}

module attributes {tile.target = "sm_80"} {
  func.func @pinned(%v: vector<4x16xf32>) attributes {tile.warps = 2} {
    %w = tile.pin %v : vector<4x16xf32>
        as #tile.layout<lanes = [[0, 1], [0, 2], [0, 4], [0, 8], [1, 0]], warps = [[2, 0]]>
    return
  }
}
