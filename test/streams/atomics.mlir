// Kernels that combine many numbers into a few, with atomics.
!t = ${T:=i32}
!key = ${KEY:=i8}
!bins = memref<${BINS:=?}x!t>
!keys = vector<${N:=1024}x!key>

// Combines each weight into the bin of its key. An iteration takes `share` of them.
func.func @histogram(%keys: memref<?x!key> {tile.align = 16}, %weights: memref<?x!t> {tile.align = 16},
                     %bins: !bins {tile.align = 4 ${APART:=}}, %share: index) attributes {${HINTS:=}} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %step = arith.constant ${N} : index
  %no_key = arith.constant 0 : !key
  %no_weight = arith.constant 0 : !t
  %n = memref.dim %keys, %c0 : memref<?x!key>
  scf.forall (%first) = (0) to (%n) step (%share) {
    %past = arith.addi %first, %share : index
    %end = arith.minsi %past, %n : index
    scf.for %i = %first to %end step %step {
      %some = vector.transfer_read %keys[%i], %no_key : memref<?x!key>, !keys
      %theirs = vector.transfer_read %weights[%i], %no_weight : memref<?x!t>, vector<${N}x!t>
      %left = arith.subi %end, %i : index
      %count = arith.minsi %left, %step : index
      scf.for %j = %c0 to %count step %c1 {
        %key = vector.extract %some[%j] : !key from !keys
        %weight = vector.extract %theirs[%j] : !t from vector<${N}x!t>
        %bin = arith.index_castui %key : !key to index
        %old = memref.atomic_rmw ${KIND:=addi} %weight, %bins[%bin] : (!t, !bins) -> !t
      }
    }
  }
  return
}

// Adds the rows of x to `sums`.
!half = ${HALF:=f16}
func.func @add_rows(%x: memref<?x?x!half> {tile.align = 16}, %sums: memref<?x!half> {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %step = arith.constant ${N} : index
  %pad = arith.constant 0.0 : !half
  %m = memref.dim %x, %c0 : memref<?x?x!half>
  %n = memref.dim %x, %c1 : memref<?x?x!half>
  scf.forall (%i, %first) = (0, 0) to (%m, %n) step (1, ${N}) {
    %row = vector.transfer_read %x[%i, %first], %pad : memref<?x?x!half>, vector<${N}x!half>
    %left = arith.subi %n, %first : index
    %count = arith.minsi %left, %step : index
    scf.for %j = %c0 to %count step %c1 {
      %term = vector.extract %row[%j] : !half from vector<${N}x!half>
      %column = arith.addi %first, %j : index
      %old = memref.atomic_rmw addf %term, %sums[%column] : (!half, memref<?x!half>) -> !half
    }
  }
  return
}
