// Products whose left operand is gathered: c = that x transpose(w).
!matrix = memref<?x?xf16>
!sums = memref<?x?xf32>
!rows = vector<${BM:=64}xindex>
!live = vector<${BM}xi1>
!lhs = vector<${BM}x${BK:=32}xf16>
!rhs = vector<${BN:=64}x${BK}xf16>
!places = vector<${BM}x${BK}xindex>
!mask = vector<${BM}x${BK}xi1>
!acc = vector<${BM}x${BN}xf32>
#schedule = #tile.schedule<${SCHEDULE:=}>

func.func private @step(%x: !lhs, %w: !matrix, %j: index, %l: index, %acc: !acc) -> !acc {
  %pad = arith.constant 0.0 : f16
  %y = vector.transfer_read %w[%j, %l], %pad : !matrix, !rhs
  %sum = vector.contract {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
                          iterator_types = ["parallel", "parallel", "reduction"]} %x, %y, %acc : !lhs, !rhs into !acc
  return %sum : !acc
}

// Row r of the tile is the first `count` elements from starts[r] + l, or zeros if it is not live.
func.func private @gather(%a: memref<?xf16>, %starts: !rows, %live: !live, %l: index, %count: index) -> !lhs {
  %bm = arith.constant ${BM} : index
  %others = arith.constant dense<${PAD:=0.0}> : !lhs
  %start_column = vector.shape_cast %starts : !rows to vector<${BM}x1xindex>
  %firsts = vector.broadcast %start_column : vector<${BM}x1xindex> to !places
  %step = vector.step : vector<${BK}xindex>
  %steps = vector.broadcast %step : vector<${BK}xindex> to !places
  %places = arith.addi %firsts, %steps : !places
  %live_column = vector.shape_cast %live : !live to vector<${BM}x1xi1>
  %lives = vector.broadcast %live_column : vector<${BM}x1xi1> to !mask
  %exists = vector.create_mask %bm, %count : !mask
  %mask = arith.andi %lives, %exists : !mask
  %x = vector.gather %a[%l] [%places], %mask, %others : memref<?xf16>, !places, !mask, !lhs into !lhs
  return %x : !lhs
}

// A table says where each row starts. A negative entry stands for a row of zeros.
func.func @listed(%a: memref<?xf16> {tile.align = 16}, %table: memref<?xindex>, %w: !matrix {tile.align = 16},
                  %c: !sums {tile.align = 16, llvm.noalias}, %k: index) attributes {tile.schedule = #schedule} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %none = arith.constant -1 : index
  %first = arith.constant dense<0> : !rows
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !sums
  %n = memref.dim %c, %c1 : !sums
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %starts = vector.transfer_read %table[%i], %none : memref<?xindex>, !rows
    %live = arith.cmpi sge, %starts, %first : !rows
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %left = arith.subi %k, %l : index
      %x = func.call @gather(%a, %starts, %live, %l, %left) : (memref<?xf16>, !rows, !live, index, index) -> !lhs
      %next = func.call @step(%x, %w, %j, %l, %acc) : (!lhs, !matrix, index, index, !acc) -> !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !sums
  }
  return
}

// A convolution along lines of 7 pixels, with BK channels and zeros beyond each line's ends.
func.func @windows(%a: memref<?xf16> {tile.align = 16}, %w: !matrix {tile.align = 16},
                   %c: !sums {tile.align = 16, llvm.noalias}) attributes {tile.schedule = #schedule} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %length = arith.constant dense<7> : !rows
  %channels = arith.constant dense<${BK}> : !rows
  %zero = arith.constant dense<0.0> : !acc
  %m = memref.dim %c, %c0 : !sums
  %n = memref.dim %c, %c1 : !sums
  %k = memref.dim %w, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %step = vector.step : !rows
    %is = vector.broadcast %i : index to !rows
    %pixel = arith.addi %is, %step : !rows
    %ms = vector.broadcast %m : index to !rows
    %exists = arith.cmpi slt, %pixel, %ms : !rows
    %along = arith.remui %pixel, %length : !rows
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %tap = arith.divui %l, %bk : index
      %shift = arith.subi %tap, %c1 : index
      %shifts = vector.broadcast %shift : index to !rows
      %moved = arith.addi %along, %shifts : !rows
      %inside = arith.cmpi ult, %moved, %length : !rows
      %live = arith.andi %inside, %exists : !live
      %source = arith.addi %pixel, %shifts : !rows
      %starts = arith.muli %source, %channels : !rows
      %x = func.call @gather(%a, %starts, %live, %c0, %bk) : (memref<?xf16>, !rows, !live, index, index) -> !lhs
      %next = func.call @step(%x, %w, %j, %l, %acc) : (!lhs, !matrix, index, index, !acc) -> !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !sums
  }
  return
}

// Each tile is two pages, the second first. A page may be shorter or narrower than its half.
!page = vector<${BM/2}x${BK}xf16>
func.func @pages(%a: memref<?x?x?xf16> {tile.align = 16}, %table: memref<?x2xindex>, %w: !matrix {tile.align = 16},
                 %c: !sums {tile.align = 16, llvm.noalias}) attributes {tile.schedule = #schedule} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bm = arith.constant ${BM} : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant ${PAD} : f16
  %blank = arith.constant dense<7.0> : !lhs
  %zero = arith.constant dense<0.0> : !acc
  %tiles = memref.dim %table, %c0 : memref<?x2xindex>
  %n = memref.dim %c, %c1 : !sums
  %k = memref.dim %w, %c1 : !matrix
  scf.forall (%number, %j) = (0, 0) to (%tiles, %n) step (1, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %lower = memref.load %table[%number, %c1] : memref<?x2xindex>
      %foot = vector.transfer_read %a[%lower, %c0, %l], %pad : memref<?x?x?xf16>, !page
      %half = vector.insert_strided_slice %foot, %blank {offsets = [${BM/2}, 0], strides = [1, 1]} : !page into !lhs
      %upper = memref.load %table[%number, %c0] : memref<?x2xindex>
      %head = vector.transfer_read %a[%upper, %c0, %l], %pad : memref<?x?x?xf16>, !page
      %x = vector.insert_strided_slice %head, %half {offsets = [0, 0], strides = [1, 1]} : !page into !lhs
      %next = func.call @step(%x, %w, %j, %l, %acc) : (!lhs, !matrix, index, index, !acc) -> !acc
      scf.yield %next : !acc
    }
    %i = arith.muli %number, %bm : index
    vector.transfer_write %sum, %c[%i, %j] : !acc, !sums
  }
  return
}
