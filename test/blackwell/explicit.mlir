// Products that the source starts and waits for itself, in ways that no schedule does.
!matrix = memref<?x?xf16>
!lhs = vector<128x32xf16>
!rhs = vector<32x64xf16>
!right = !tile.buffer<!rhs>
!acc = vector<128x64xf32>

func.func private @right(%b: !matrix) -> !rhs {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f16
  %tile = vector.transfer_read %b[%c0, %c0], %pad : !matrix, !rhs
  return %tile : !rhs
}

func.func private @start(%a: !matrix, %column: index, %y: !right, %acc: !acc) -> !acc {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f16
  %x = vector.transfer_read %a[%c0, %column], %pad : !matrix, !lhs
  %started = tile.mma_async "tcgen05.m128k16.f16" %x, %y, %acc : !lhs, !right, !acc
  return %started : !acc
}

// c = the sum of each 32 columns of a, times b. So many products stay in flight, with left operands
// from registers. With -DEVERY=2 only every other trip has one.
func.func @in_flight(%a: !matrix, %b: !matrix, %c: memref<128x64xf32>) attributes {tile.warps = ${WARPS:=4}} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %every = arith.constant ${32*EVERY} : index
  %first = arith.constant dense<${FIRST:=0.0}> : !acc
  %k = memref.dim %a, %c1 : !matrix
  scf.forall (%i) in (1) {
    %y = tile.alloc : !right
    %tile = func.call @right(%b) : (!matrix) -> !rhs
    tile.store_shared %tile, %y : !right
    %running = scf.for %l = %c0 to %k step %c32 iter_args(%acc = %first) -> !acc {
      %rest = arith.remui %l, %every : index
      %takes = arith.cmpi eq, %rest, %c0 : index
      %always = arith.cmpi eq, %every, %c32 : index
      %runs = arith.ori %takes, %always : i1
      %started = scf.if %runs -> !acc {
        %more = func.call @start(%a, %l, %y, %acc) : (!matrix, index, !right, !acc) -> !acc
        scf.yield %more : !acc
      } else {
        scf.yield %acc : !acc
      }
      %next = tile.mma_wait %started pending ${PENDING} (%y) : !acc (!right)
      scf.yield %next : !acc
    }
    %sum = tile.mma_wait %running pending 0 (%y) : !acc (!right)
    vector.store %sum, %c[%c0, %c0] : memref<128x64xf32>, !acc
  }
  return
}

// Six products start before any wait, and two go on from the same sums. c = p0 + .. + p3 + p4 + p0 + .. + p3 + p5.
func.func @forked(%a: !matrix, %b: !matrix, %c: memref<128x64xf32>) attributes {tile.warps = ${WARPS}} {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %c96 = arith.constant 96 : index
  %c128 = arith.constant 128 : index
  %c160 = arith.constant 160 : index
  %zero = arith.constant dense<0.0> : !acc
  scf.forall (%i) in (1) {
    %y = tile.alloc : !right
    %tile = func.call @right(%b) : (!matrix) -> !rhs
    tile.store_shared %tile, %y : !right
    %p0 = func.call @start(%a, %c0, %y, %zero) : (!matrix, index, !right, !acc) -> !acc
    %p1 = func.call @start(%a, %c32, %y, %p0) : (!matrix, index, !right, !acc) -> !acc
    %p2 = func.call @start(%a, %c64, %y, %p1) : (!matrix, index, !right, !acc) -> !acc
    %p3 = func.call @start(%a, %c96, %y, %p2) : (!matrix, index, !right, !acc) -> !acc
    %p4 = func.call @start(%a, %c128, %y, %p3) : (!matrix, index, !right, !acc) -> !acc
    %p5 = func.call @start(%a, %c160, %y, %p3) : (!matrix, index, !right, !acc) -> !acc
    %sums:2 = tile.mma_wait %p4, %p5 pending 0 (%y) : !acc, !acc (!right)
    %both = arith.addf %sums#0, %sums#1 : !acc
    vector.store %both, %c[%c0, %c0] : memref<128x64xf32>, !acc
  }
  return
}
