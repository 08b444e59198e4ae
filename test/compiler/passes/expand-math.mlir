// RUN: tilec-opt %s --expand-math | FileCheck %s

module attributes {tile.target = "sm_80"} {
  // CHECK-LABEL: @accurate
  // CHECK-NOT: math.{{(tanh|erf|log|sin)}}
  // CHECK: return
  func.func @accurate(%x: vector<8xf32>) -> vector<8xf32> {
    %0 = math.tanh %x : vector<8xf32>
    %1 = math.erf %0 : vector<8xf32>
    %2 = math.log %1 : vector<8xf32>
    %3 = math.sin %2 : vector<8xf32>
    return %3 : vector<8xf32>
  }

  // CHECK-LABEL: @approximate
  // CHECK: %[[SCALED:.*]] = arith.mulf
  // CHECK: %[[Y:.*]] = math.exp2 %[[SCALED]] fastmath<afn>
  // CHECK: return %[[Y]]
  func.func @approximate(%x: f32) -> f32 {
    %y = math.exp %x fastmath<afn> : f32
    return %y : f32
  }

  // CHECK-LABEL: @narrow
  // CHECK: arith.addf {{.*}} : f32
  func.func @narrow(%x: f8E4M3FN, %y: f8E4M3FN) -> f8E4M3FN {
    %z = arith.addf %x, %y : f8E4M3FN
    return %z : f8E4M3FN
  }

  // CHECK-LABEL: @exact_division
  // CHECK-NOT: arith.mulf
  // CHECK: arith.divf %arg0, %arg1 : f32
  func.func @exact_division(%x: f32, %y: f32) -> f32 {
    %z = arith.divf %x, %y : f32
    return %z : f32
  }
}
