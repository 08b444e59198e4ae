!row = memref<128x${T}>
!tile = vector<128x${T}>

func.func @remainder(%x: !row, %y: !row, %z: !row) {
  %c0 = arith.constant 0 : index
  scf.forall (%i) in (1) {
    %u = vector.load %x[%c0] : !row, !tile
    %v = vector.load %y[%c0] : !row, !tile
    %w = arith.remf %u, %v : !tile
    vector.store %w, %z[%c0] : !row, !tile
  }
  return
}

func.func @by_constant(%x: memref<8x${T}>, %z: memref<8x${T}>) {
  %c0 = arith.constant 0 : index
  %v = arith.constant dense<${DIVISOR:=2048.0}> : vector<8x${T}>
  scf.forall (%i) in (1) {
    %u = vector.load %x[%c0] : memref<8x${T}>, vector<8x${T}>
    %w = arith.remf %u, %v : vector<8x${T}>
    vector.store %w, %z[%c0] : memref<8x${T}>, vector<8x${T}>
  }
  return
}
