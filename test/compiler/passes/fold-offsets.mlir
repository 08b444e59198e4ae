// RUN: tilec-opt %s --fold-offsets --canonicalize | FileCheck %s

module attributes {tile.target = "gfx942"} {
  // CHECK-LABEL: @three_parts
  // CHECK-SAME: %[[BASE:[a-z0-9]+]]: !llvm.ptr<1>, %[[ROW:[a-z0-9]+]]: index
  // CHECK-DAG: %[[THREAD:.*]] = gpu.thread_id
  // CHECK-DAG: %[[UNIFORM:.*]] = arith.{{muli|shli}} %[[ROW]],
  // CHECK-DAG: %[[LANE:.*]] = arith.{{muli|shli}} %[[THREAD]],
  // CHECK: simt.address %[[BASE]] + %[[UNIFORM]] + %[[LANE]] + 16 :
  func.func @three_parts(%base: !llvm.ptr<1>, %row: index, %word: i32) {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %c8 = arith.constant 8 : index
    %thread = gpu.thread_id x
    %first = arith.addi %row, %thread : index
    %element = arith.addi %first, %c8 : index
    %bytes = arith.muli %element, %c2 : index
    %p = simt.address %base + %c0 + %bytes + 0 : !llvm.ptr<1>, index
    simt.store %p, %word : !llvm.ptr<1>, i32
    return
  }

  // gfx942's field ends at 4095, and the rest goes to the uniform part.
  // CHECK-LABEL: @beyond_the_field
  // CHECK-DAG: %[[THREAD:.*]] = gpu.thread_id
  // CHECK-DAG: %[[REST:.*]] = arith.constant 8192 : index
  // CHECK: simt.address %{{.*}} + %[[REST]] + %[[THREAD]] + 1808 :
  func.func @beyond_the_field(%base: !llvm.ptr<1>, %word: i32) {
    %c0 = arith.constant 0 : index
    %far = arith.constant 10000 : index
    %thread = gpu.thread_id x
    %bytes = arith.addi %thread, %far : index
    %p = simt.address %base + %c0 + %bytes + 0 : !llvm.ptr<1>, index
    simt.store %p, %word : !llvm.ptr<1>, i32
    return
  }
}
