// RUN: tilec-opt %s --tidy | FileCheck %s

module attributes {tile.target = "sm_80"} {
  // CHECK-LABEL: @repeated_and_unused
  // CHECK-NEXT: %[[SQUARE:.*]] = arith.muli
  // CHECK-NEXT: return %[[SQUARE]], %[[SQUARE]]
  func.func @repeated_and_unused(%x: i32) -> (i32, i32) {
    %c0 = arith.constant 0 : i32
    %unused = arith.xori %x, %x : i32
    %a = arith.muli %x, %x : i32
    %b = arith.muli %x, %x : i32
    %same = arith.addi %b, %c0 : i32
    return %a, %same : i32, i32
  }

  // CHECK-LABEL: @packed_and_unpacked
  // CHECK-NEXT: return %arg1
  func.func @packed_and_unpacked(%low: f16, %high: f16) -> f16 {
    %word = simt.pack %low, %high : f16, f16 -> i32
    %parts:2 = simt.unpack %word : i32 -> f16, f16
    return %parts#1 : f16
  }
}
