// Roles and channels, written by hand.
!matrix = memref<?x?xf16>
!sums = memref<?x?xf32>
!lhs = vector<${BM:=192}x32xf16>
!rhs = vector<64x32xf16>
!acc = vector<${BM}x64xf32>
!lhs_ring = !tile.buffer<!lhs, slots = ${SLOTS:=2}>
!rhs_ring = !tile.buffer<!rhs, slots = ${SLOTS}>
!lhs_channel = !tile.channel<${SLOTS}, [!lhs]>
!rhs_channel = !tile.channel<${SLOTS}, [!rhs]>

// c = a x transpose(2 b), and totals = the sums of a's rows. One thread sends a by TMA to two roles.
// Another role doubles b, and sends it from its registers.
func.func @four_roles(%a: !matrix {tile.align = 16, llvm.noalias}, %b: !matrix {tile.align = 16, llvm.noalias},
                      %c: !sums {tile.align = 16, llvm.noalias}, %totals: memref<?xf32>) {
  %lefts = tile.channel : !lhs_channel
  %rights = tile.channel : !rhs_channel
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %a, %c0 : !matrix
  %k = memref.dim %a, %c1 : !matrix
  scf.forall (%i) = (0) to (%m) step (${BM}) {
    %as = tile.alloc : !lhs_ring
    %bs = tile.alloc : !rhs_ring
    tile.roles [#tile.role<warps = ${WARPS:=12}${REGISTERS:=}>, #tile.role<warps = ${FILLERS:=3}>,
                #tile.role<warps = ${ADDERS:=2}>, #tile.role<warps = ${SENDERS:=1}, one_thread = true${KEPT:=}>] {
      %sum = scf.for %l = %c0 to %k step %c32 iter_args(%acc = %zero) -> !acc {
        %left = tile.receive %lefts (%as) : !lhs_channel, !lhs_ring
        %right = tile.receive %rights (%bs) : !rhs_channel, !rhs_ring
        %x = tile.slot %as[%left] : !lhs_ring
        %y = tile.slot %bs[%right] : !rhs_ring
        %turned = tile.transposed %y : !tile.buffer<!rhs> to !tile.buffer<vector<32x64xf16>>
        %started = tile.mma_async ${INSTRUCTION:="wgmma.m64k16.f16"} %x, %turned, %acc
            : !tile.buffer<!lhs>, !tile.buffer<vector<32x64xf16>>, !acc
        %next = tile.mma_wait %started pending 0 (%x, %y) : !acc (!tile.buffer<!lhs>, !tile.buffer<!rhs>)
        tile.release %lefts : !lhs_channel
        tile.release %rights : !rhs_channel
        scf.yield %next : !acc
      }
      vector.transfer_write %sum, %c[%i, %c0] : !acc, !sums
    }, {
      scf.for %l = %c0 to %k step %c32 {
        %read = vector.transfer_read %b[%c0, %l], %pad : !matrix, !rhs
        %doubled = arith.addf %read, %read : !rhs
        %slot = tile.acquire %rights : !rhs_channel
        %y = tile.slot %bs[%slot] : !rhs_ring
        tile.store_shared %doubled, %y : !tile.buffer<!rhs>
        tile.send %rights[%slot] : !rhs_channel
      }
    }, {
      %none = arith.constant dense<0.0> : vector<${BM}xf32>
      %sum = scf.for %l = %c0 to %k step %c32 iter_args(%acc = %none) -> vector<${BM}xf32> {
        %slot = tile.receive %lefts (%as) : !lhs_channel, !lhs_ring
        %x = tile.slot %as[%slot] : !lhs_ring
        %tile = tile.load_shared %x : !tile.buffer<!lhs>
        tile.release %lefts : !lhs_channel
        %wide = arith.extf %tile : !lhs to vector<${BM}x32xf32>
        %next = vector.multi_reduction <add>, %wide, %acc [1] : vector<${BM}x32xf32> to vector<${BM}xf32>
        scf.yield %next : vector<${BM}xf32>
      }
      vector.transfer_write %sum, %totals[%i] : vector<${BM}xf32>, memref<?xf32>
    }, {
      scf.for %l = %c0 to %k step %c32 {
        %slot = tile.acquire %lefts : !lhs_channel
        %x = tile.slot %as[%slot] : !lhs_ring
        tile.copy_async %a[%i, %l] dims [0, 1] in_bounds [false, false] to %x on %lefts[%slot]
            : !matrix, !tile.buffer<!lhs>, !lhs_channel
        tile.send %lefts[%slot] : !lhs_channel
      }
    }
  }
  return
}

// Two roles multiply the two halves of a tile of rows. Each has its own schedule and its own buffers.
func.func @two_halves(%a: !matrix {tile.align = 16, llvm.noalias}, %b: !matrix {tile.align = 16, llvm.noalias},
                      %c: !sums {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %m = memref.dim %a, %c0 : !matrix
  scf.forall (%i) = (0) to (%m) step (128) {
    %lower = arith.addi %i, %c64 : index
    tile.roles [#tile.role<warps = 4>, #tile.role<warps = ${FILLERS}>] {
      func.call @multiply(%a, %b, %c, %i) : (!matrix, !matrix, !sums, index) -> ()
    }, {
      func.call @multiply(%a, %b, %c, %lower) : (!matrix, !matrix, !sums, index) -> ()
    }
  }
  return
}

func.func private @multiply(%a: !matrix, %b: !matrix, %c: !sums, %i: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : vector<64x64xf32>
  %k = memref.dim %a, %c1 : !matrix
  %sum = scf.for %l = %c0 to %k step %c32 iter_args(%acc = %zero) -> vector<64x64xf32> {
    %x = vector.transfer_read %a[%i, %l], %pad : !matrix, !rhs
    %y = vector.transfer_read %b[%c0, %l], %pad : !matrix, !rhs
    %next = vector.contract {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
        affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]}
        %x, %y, %acc : !rhs, !rhs into vector<64x64xf32>
    scf.yield %next : vector<64x64xf32>
  }
  vector.transfer_write %sum, %c[%i, %c0] : vector<64x64xf32>, !sums
  return
}
