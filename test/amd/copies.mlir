// Both kernels leave out the last `cut` columns of their inputs, so that an end can cut a run.
!t = ${T:=f16}
!matrix = memref<?x?x!t>
!cropped = memref<?x?x!t, strided<[?, 1]>>

!lhs = vector<${BM:=64}x${BK:=64}x!t>
!rhs = vector<${BK}x${BN:=64}x!t>
!acc = vector<${BM}x${BN}x${SUM:=f32}>
#product = {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
    affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]}

func.func private @crop(%x: !matrix, %cut: index) -> !cropped {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %x, %c0 : !matrix
  %all = memref.dim %x, %c1 : !matrix
  %columns = arith.subi %all, %cut : index
  %part = memref.subview %x[0, 0] [%rows, %columns] [1, 1] : !matrix to !cropped
  return %part : !cropped
}

func.func @matmul(%a: !matrix {tile.align = ${ALIGN:=16}}, %b: !matrix {tile.align = ${ALIGN}},
                  %c: memref<?x?x${SUM}>, %cut: index)
    attributes {tile.schedule = #tile.schedule<roles = [<${ROLE:=}>],
                                               reads = [<route = threads, stages = ${STAGES:=2}>,
                                                        <route = ${RIGHT:=threads}, stages = ${RIGHT_STAGES:=2}>]>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant ${ZERO:=0.0} : !t
  %zero = arith.constant dense<${ZERO}> : !acc
  %m = memref.dim %a, %c0 : !matrix
  %k = memref.dim %a, %c1 : !matrix
  %n = memref.dim %b, %c1 : !matrix
  %left = func.call @crop(%a, %cut) : (!matrix, index) -> !cropped
  %right = func.call @crop(%b, %cut) : (!matrix, index) -> !cropped
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %left[%i, %l], %pad : !cropped, !lhs
      %y = vector.transfer_read %right[%l, %j], %pad : !cropped, !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, memref<?x?x${SUM}>
  }
  return
}

// Two tiles, one above the other, are in flight together. Each passes through a buffer to y.
!tile = vector<${BM}x${BN}x!t>
!buffer = !tile.buffer<!tile${SWIZZLE:=}>
!queue = !tile.queue<threads, 2>

func.func @copy(%x: !matrix {tile.align = ${ALIGN}}, %y: !matrix, %cut: index) attributes {tile.warps = ${WARPS:=4}} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bm = arith.constant ${BM} : index
  %first = arith.constant 0 : i32
  %second = arith.constant 1 : i32
  %m = memref.dim %y, %c0 : !matrix
  %n = memref.dim %y, %c1 : !matrix
  %source = func.call @crop(%x, %cut) : (!matrix, index) -> !cropped
  %queue = tile.queue : !queue
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${2*BM}, ${BN}) {
    %below = arith.addi %i, %bm : index
    %upper = tile.alloc : !buffer
    %lower = tile.alloc : !buffer
    tile.copy_async %source[%i, %j] dims [0, 1] in_bounds [false, false] to %upper on %queue[%first] : !cropped, !buffer, !queue
    tile.commit %queue[%first] : !queue
    tile.copy_async %source[%below, %j] dims [0, 1] in_bounds [false, false] to %lower on %queue[%second] : !cropped, !buffer, !queue
    tile.commit %queue[%second] : !queue
    tile.await %queue[%first] pending ${PENDING:=1} (%upper) : !queue, !buffer
    %top = tile.load_shared %upper : !buffer
    vector.transfer_write %top, %y[%i, %j] : !tile, !matrix
    tile.await %queue[%second] pending 0 (%lower) : !queue, !buffer
    %bottom = tile.load_shared %lower : !buffer
    vector.transfer_write %bottom, %y[%below, %j] : !tile, !matrix
  }
  return
}
