// y = the scan of each tile of x along one dimension, and `last` its last elements.
!t = ${T:=i32}
!tile = vector<${M:=1}x${N:=1024}x!t>
!edge = vector<${EDGE:=1}x!t>
!matrix = memref<?x?x!t>

func.func @scan(%x: !matrix {tile.align = ${ALIGN:=16}}, %first: memref<?x!t>, %y: !matrix {tile.align = ${ALIGN}},
                %last: memref<?x!t>) attributes {${HINTS:=}} {
  %c0 = arith.constant 0 : index
  %pad = arith.constant ${ZERO:=0} : !t
  scf.forall (%i) in (1) {
    %terms = vector.transfer_read %x[%c0, %c0], %pad : !matrix, !tile
    %initial = vector.transfer_read %first[%c0], %pad : memref<?x!t>, !edge
    %sums, %totals = vector.scan <${KIND:=add}>, %terms, %initial
        {inclusive = ${INCLUSIVE:=true}, reduction_dim = ${DIM:=1}} : !tile, !edge
    vector.transfer_write %sums, %y[%c0, %c0] : !tile, !matrix
    vector.transfer_write %totals, %last[%c0] : !edge, memref<?x!t>
  }
  return
}
