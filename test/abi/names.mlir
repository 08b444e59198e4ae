// Names and a message that C, JSON or the launcher's own names could take for something else.
func.func @"*/ \"int\" \E6\A0\B8"(%int: i32, %handle: i32, %a.b: i32, %a_b: i32, %PREFIX: i32, %errno: memref<i32>) {
  %same = arith.cmpi eq, %int, %handle : i32
  cf.assert %same, "*/ \"quoted\" \\ %s ??/ PREFIX \0A\D0\B6 /*"
  scf.forall (%i) in (1) {
    %x = arith.subi %a.b, %a_b : i32
    %y = arith.muli %x, %PREFIX : i32
    memref.store %y, %errno[] : memref<i32>
  }
  return
}

func.func @load(%while: memref<i32>, %status: i32) {
  scf.forall (%i) in (1) {
    memref.store %status, %while[] : memref<i32>
  }
  return
}
