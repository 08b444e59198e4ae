// c = a x transpose(b), staged by hand for NVIDIA's chips: see docs/explicit.md. No buffer is given
// a swizzle and no tile a layout. With -DENGINE=tensor, sm_90a copies by TMA.
!matrix = memref<?x?xf16>
!ring = !tile.buffer<vector<64x64xf16>, slots = 2>
!slot = !tile.buffer<vector<64x64xf16>>
!columns = !tile.buffer<vector<64x16xf16>>
!rows = !tile.buffer<vector<16x64xf16>>
!queue = !tile.queue<${ENGINE:=threads}, 2>
!acc = vector<64x64xf32>

// Starts to copy the tiles at a[i, l] and b[j, l] into one slot of each ring.
func.func private @fetch(%a: !matrix, %b: !matrix, %i: index, %j: index, %l: index,
                         %as: !ring, %bs: !ring, %queue: !queue, %slot: i32) {
  %x = tile.slot %as[%slot] : !ring
  %y = tile.slot %bs[%slot] : !ring
  tile.copy_async %a[%i, %l] dims [0, 1] in_bounds [false, false] to %x on %queue[%slot]
      : !matrix, !slot, !queue
  tile.copy_async %b[%j, %l] dims [0, 1] in_bounds [false, false] to %y on %queue[%slot]
      : !matrix, !slot, !queue
  tile.commit %queue[%slot] : !queue
  return
}

// acc + x times the transpose of y, 16 columns of each at a time.
func.func private @multiply(%x: !slot, %y: !slot, %acc: !acc) -> !acc {
  %c0 = arith.constant 0 : i32
  %c16 = arith.constant 16 : i32
  %c64 = arith.constant 64 : i32
  %turned = tile.transposed %y : !slot to !slot
  %sum = scf.for %l = %c0 to %c64 step %c16 iter_args(%old = %acc) -> !acc : i32 {
    %left = tile.part %x[%c0, %l] : !slot to !columns
    %right = tile.part %turned[%l, %c0] : !slot to !rows
    %u = tile.load_shared %left : !columns
    %v = tile.load_shared %right : !rows
    %new = tile.mma "mma.m16n8k16.f16" %u, %v, %old : vector<64x16xf16>, vector<16x64xf16>, !acc
    scf.yield %new : !acc
  }
  return %sum : !acc
}

func.func @matmul_explicit(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16},
                           %c: !matrix {tile.align = 16}) attributes {tile.warps = 4} {
  %queue = tile.queue : !queue
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %first = arith.constant 0 : i32
  %second = arith.constant 1 : i32
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %a, %c0 : !matrix
  %k = memref.dim %a, %c1 : !matrix
  %n = memref.dim %b, %c0 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (64, 64) {
    %as = tile.alloc : !ring
    %bs = tile.alloc : !ring
    func.call @fetch(%a, %b, %i, %j, %c0, %as, %bs, %queue, %first)
        : (!matrix, !matrix, index, index, index, !ring, !ring, !queue, i32) -> ()
    %sum, %last = scf.for %l = %c0 to %k step %c64 iter_args(%acc = %zero, %now = %first)
        -> (!acc, i32) {
      // The next tiles arrive while these are multiplied. Past the end they are zeros.
      %next = arith.xori %now, %second : i32
      %ahead = arith.addi %l, %c64 : index
      func.call @fetch(%a, %b, %i, %j, %ahead, %as, %bs, %queue, %next)
          : (!matrix, !matrix, index, index, index, !ring, !ring, !queue, i32) -> ()
      tile.await %queue[%now] pending 1 (%as, %bs) : !queue, !ring, !ring
      %x = tile.slot %as[%now] : !ring
      %y = tile.slot %bs[%now] : !ring
      %new = func.call @multiply(%x, %y, %acc) : (!slot, !slot, !acc) -> !acc
      scf.yield %new, %next : !acc, i32
    }
    tile.await %queue[%last] pending 0 (%as, %bs) : !queue, !ring, !ring
    %out = arith.truncf %sum : !acc to vector<64x64xf16>
    vector.transfer_write %out, %c[%i, %j] : vector<64x64xf16>, !matrix
  }
  return
}
