// z = OP(x, y), on elements that chips have no arithmetic for.
!bytes = vector<256xi8>
!nibbles = vector<512xi4>

func.func @nibbles(%x: memref<256xi8>, %y: memref<256xi8>, %z: memref<256xi8>) {
  %c0 = arith.constant 0 : index
  scf.forall (%i) in (1) {
    %xs = vector.load %x[%c0] : memref<256xi8>, !bytes
    %ys = vector.load %y[%c0] : memref<256xi8>, !bytes
    %u = vector.bitcast %xs : !bytes to !nibbles
    %v = vector.bitcast %ys : !bytes to !nibbles
    %w = arith.${OP} %u, %v : !nibbles
    %zs = vector.bitcast %w : !nibbles to !bytes
    vector.store %zs, %z[%c0] : memref<256xi8>, !bytes
  }
  return
}

func.func @bits(%x: memref<4xi1>, %y: memref<4xi1>, %z: memref<4xi1>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant false
  scf.forall (%i) in (1) {
    %u = vector.transfer_read %x[%c0], %pad : memref<4xi1>, vector<4xi1>
    %v = vector.transfer_read %y[%c0], %pad : memref<4xi1>, vector<4xi1>
    %w = arith.${OP} %u, %v : vector<4xi1>
    vector.transfer_write %w, %z[%c0] : vector<4xi1>, memref<4xi1>
  }
  return
}
