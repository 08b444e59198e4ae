!row = vector<${N:=64}xi32>

func.func @fill(%out: memref<?xi32>) {
  %value = arith.constant dense<${VALUE:=7}> : !row
  scf.forall (%i) = (0) to (1024) step (${N}) {
    vector.transfer_write %value, %out[%i] : !row, memref<?xi32>
  }
  return
}
