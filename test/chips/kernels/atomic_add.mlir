// Each iteration adds x[i] to y[i mod the length of y], atomically, and keeps what was there in old[i].
!array = memref<?x${T:=f32}>

func.func @atomic_add(%x: !array, %y: !array, %old: !array) attributes {${HINTS:=}} {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : !array
  %bins = memref.dim %y, %c0 : !array
  scf.forall (%i) in (%n) {
    %value = memref.load %x[%i] : !array
    %bin = arith.remui %i, %bins : index
    %before = memref.atomic_rmw addf %value, %y[%bin] : (${T}, !array) -> ${T}
    memref.store %before, %old[%i] : !array
  }
  return
}

// The same by tiles, where the arrays have one length, so that each thread makes several updates.
func.func @by_tiles(%x: !array {tile.align = ${ALIGN:=4}}, %y: !array {tile.align = ${ALIGN}})
    attributes {tile.warps = 1} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = arith.constant 512 : index
  %pad = arith.constant 0.0 : ${T}
  %n = memref.dim %x, %c0 : !array
  scf.forall (%i) = (0) to (%n) step (%size) {
    %tile = vector.transfer_read %x[%i], %pad : !array, vector<512x${T}>
    %left = arith.subi %n, %i : index
    %count = arith.minsi %left, %size : index
    scf.for %j = %c0 to %count step %c1 {
      %value = vector.extract %tile[%j] : ${T} from vector<512x${T}>
      %place = arith.addi %i, %j : index
      %before = memref.atomic_rmw addf %value, %y[%place] : (${T}, !array) -> ${T}
    }
  }
  return
}
