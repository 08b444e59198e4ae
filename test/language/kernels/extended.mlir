// y = (x < 3), compared in 64 bits, which Mesa 22.3 gets wrong if it sees the extension.
func.func @extended(%x: memref<8xi32>, %y: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %three = arith.constant dense<3> : vector<8xi64>
  scf.forall (%i) in (1) {
    %narrow = vector.load %x[%c0] : memref<8xi32>, vector<8xi32>
    %wide = arith.extsi %narrow : vector<8xi32> to vector<8xi64>
    %less = arith.cmpi slt, %wide, %three : vector<8xi64>
    %flags = arith.extui %less : vector<8xi1> to vector<8xi32>
    vector.store %flags, %y[%c0] : memref<8xi32>, vector<8xi32>
  }
  return
}
