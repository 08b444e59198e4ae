// Loops to pipeline. %a and %b hold equally many tiles, and %out has a tile for each point of the
// grid. At point n a loop makes n trips, over the last n tiles, so one launch tries every count of
// trips, and a read for a trip that does not exist is out of bounds.
!in = memref<?x16xf16>
!out = memref<?x64x16xf32>
!table = memref<?xi32>
!lhs = vector<64x16xf16>
!rhs = vector<16x16xf16>
!acc = vector<64x16xf32>
#product = {
  indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
                   affine_map<(m, n, k) -> (k, n)>,
                   affine_map<(m, n, k) -> (m, n)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}

func.func private @lhs(%a: !in, %tile: index) -> !lhs {
  %c0 = arith.constant 0 : index
  %row = affine.apply affine_map<(t) -> (t * 64)>(%tile)
  %x = vector.load %a[%row, %c0] : !in, !lhs
  return %x : !lhs
}

func.func private @rhs(%b: !in, %tile: index) -> !rhs {
  %c0 = arith.constant 0 : index
  %row = affine.apply affine_map<(t) -> (t * 16)>(%tile)
  %y = vector.load %b[%row, %c0] : !in, !rhs
  return %y : !rhs
}

func.func private @put(%value: !acc, %out: !out, %n: index) {
  %c0 = arith.constant 0 : index
  vector.transfer_write %value, %out[%n, %c0, %c0] : !acc, !out
  return
}

// x - acc, which tells the order of the trips.
func.func private @alternate(%x: !lhs, %acc: !acc) -> !acc {
  %wide = arith.extf %x : !lhs to !acc
  %next = arith.subf %wide, %acc : !acc
  return %next : !acc
}

func.func @product(%a: !in {tile.align = 16}, %b: !in {tile.align = 16}, %out: !out {llvm.noalias},
                   %tiles: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<1.0> : !acc
  %points = memref.dim %out, %c0 : !out
  scf.forall (%n) in (%points) {
    %first = arith.subi %tiles, %n : index
    %sum = scf.for %t = %first to %tiles step %c1 iter_args(%acc = %ones) -> !acc {
      %x = func.call @lhs(%a, %t) : (!in, index) -> !lhs
      %y = func.call @rhs(%b, %t) : (!in, index) -> !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    } {tile.stages = ${STAGES:="auto"}}
    func.call @put(%sum, %out, %n) : (!acc, !out, index) -> ()
  }
  return
}

func.func @no_product(%a: !in {tile.align = 16}, %out: !out {llvm.noalias}, %tiles: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<1.0> : !acc
  %points = memref.dim %out, %c0 : !out
  scf.forall (%n) in (%points) {
    %first = arith.subi %tiles, %n : index
    %sum = scf.for %t = %first to %tiles step %c1 iter_args(%acc = %ones) -> !acc {
      %x = func.call @lhs(%a, %t) : (!in, index) -> !lhs
      %next = func.call @alternate(%x, %acc) : (!lhs, !acc) -> !acc
      scf.yield %next : !acc
    } {tile.stages = ${STAGES}}
    func.call @put(%sum, %out, %n) : (!acc, !out, index) -> ()
  }
  return
}

// The variable is an i32 that starts at a negative number, and has a step that is not known.
func.func @stepped(%a: !in {tile.align = 16}, %b: !in {tile.align = 16}, %out: !out {llvm.noalias},
                   %step: i32, %tiles: index) {
  %c0 = arith.constant 0 : index
  %ones = arith.constant dense<1.0> : !acc
  %zero = arith.constant 0 : i32
  %points = memref.dim %out, %c0 : !out
  scf.forall (%n) in (%points) {
    %first = arith.subi %tiles, %n : index
    %back = arith.subi %first, %tiles : index
    %from = arith.index_cast %back : index to i32
    %sum = scf.for %i = %from to %zero step %step iter_args(%acc = %ones) -> !acc : i32 {
      %offset = arith.index_cast %i : i32 to index
      %t = arith.addi %tiles, %offset : index
      %x = func.call @lhs(%a, %t) : (!in, index) -> !lhs
      %y = func.call @rhs(%b, %t) : (!in, index) -> !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    } {tile.stages = ${STAGES}}
    func.call @put(%sum, %out, %n) : (!acc, !out, index) -> ()
  }
  return
}

// Arithmetic lies between the reads and the product, and a tile of the first stage serves the last.
func.func @staged(%a: !in {tile.align = 16}, %b: !in {tile.align = 16}, %out: !out {llvm.noalias},
                  %tiles: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<1.0> : !acc
  %points = memref.dim %out, %c0 : !out
  scf.forall (%n) in (%points) {
    %first = arith.subi %tiles, %n : index
    %sum = scf.for %t = %first to %tiles step %c1 iter_args(%acc = %ones) -> !acc {
      %x = func.call @lhs(%a, %t) {tile.stage = ${READ_A:=0}} : (!in, index) -> !lhs
      %y = func.call @rhs(%b, %t) {tile.stage = ${READ_B:=0}} : (!in, index) -> !rhs
      %square = arith.mulf %x, %x {tile.stage = ${SQUARE:=1}} : !lhs
      %term = vector.contract #product %square, %y, %ones {tile.stage = ${PRODUCT:=2}}
          : !lhs, !rhs into !acc
      %rest = func.call @alternate(%x, %acc) : (!lhs, !acc) -> !acc
      %next = arith.addf %term, %rest {tile.stage = ${SUM:=3}} : !acc
      scf.yield %next : !acc
    }
    func.call @put(%sum, %out, %n) : (!acc, !out, index) -> ()
  }
  return
}

// As in attention, the first product can run ahead of the second, and here both use one tile.
func.func @two_products(%a: !in {tile.align = 16}, %b: !in {tile.align = 16},
                        %out: !out {llvm.noalias}, %tiles: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<1.0> : !acc
  %points = memref.dim %out, %c0 : !out
  scf.forall (%n) in (%points) {
    %first = arith.subi %tiles, %n : index
    %sum = scf.for %t = %first to %tiles step %c1 iter_args(%acc = %ones) -> !acc {
      %x = func.call @lhs(%a, %t) : (!in, index) -> !lhs
      %y = func.call @rhs(%b, %t) : (!in, index) -> !rhs
      %scores = vector.contract #product %x, %y, %ones {tile.stage = ${FIRST:=1}}
          : !lhs, !rhs into !acc
      %weights = arith.truncf %scores : !acc to !lhs
      %next = vector.contract #product %weights, %y, %acc {tile.stage = ${SECOND:=2}}
          : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    func.call @put(%sum, %out, %n) : (!acc, !out, index) -> ()
  }
  return
}

// Each stage carries a value of its own, and one is only passed on. All are used after the loop.
func.func @carried(%a: !in {tile.align = 16}, %out: !out {llvm.noalias}, %tiles: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<1.0> : !acc
  %points = memref.dim %out, %c0 : !out
  scf.forall (%n) in (%points) {
    %first = arith.subi %tiles, %n : index
    %all:4 = scf.for %i = %c0 to %n step %c1
        iter_args(%t = %first, %total = %ones, %older = %ones, %acc = %ones)
        -> (index, !acc, !acc, !acc) {
      %x = func.call @lhs(%a, %t) {tile.stage = 0} : (!in, index) -> !lhs
      %cursor = arith.addi %t, %c1 {tile.stage = ${CURSOR:=0}} : index
      %wide = arith.extf %x : !lhs to !acc
      %more = arith.addf %total, %wide {tile.stage = ${TOTAL:=1}} : !acc
      %both = arith.addf %more, %older : !acc
      %next = arith.subf %both, %acc {tile.stage = ${LAST:=3}} : !acc
      scf.yield %cursor, %more, %total, %next : index, !acc, !acc, !acc
    }
    %count = arith.index_cast %all#0 : index to i32
    %number = arith.sitofp %count : i32 to f32
    %numbers = vector.broadcast %number : f32 to !acc
    %left = arith.addf %numbers, %all#1 : !acc
    %right = arith.mulf %all#2, %all#3 : !acc
    %sum = arith.addf %left, %right : !acc
    func.call @put(%sum, %out, %n) : (!acc, !out, index) -> ()
  }
  return
}

func.func @paged(%a: !in {tile.align = 16}, %b: !in {tile.align = 16}, %table: !table,
                 %out: !out {llvm.noalias}, %tiles: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<1.0> : !acc
  %points = memref.dim %out, %c0 : !out
  scf.forall (%n) in (%points) {
    %first = arith.subi %tiles, %n : index
    %sum = scf.for %t = %first to %tiles step %c1 iter_args(%acc = %ones) -> !acc {
      %entry = memref.load %table[%t] : !table
      %page = arith.index_cast %entry : i32 to index
      %x = func.call @lhs(%a, %page) : (!in, index) -> !lhs
      %y = func.call @rhs(%b, %t) : (!in, index) -> !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    } {tile.stages = ${STAGES}}
    func.call @put(%sum, %out, %n) : (!acc, !out, index) -> ()
  }
  return
}

// Each entry of the table says where the next is.
func.func @linked(%a: !in {tile.align = 16}, %b: !in {tile.align = 16}, %table: !table,
                  %out: !out {llvm.noalias}, %tiles: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<1.0> : !acc
  %points = memref.dim %out, %c0 : !out
  scf.forall (%n) in (%points) {
    %first = arith.subi %tiles, %n : index
    %end, %sum = scf.for %t = %first to %tiles step %c1 iter_args(%at = %c0, %acc = %ones)
        -> (index, !acc) {
      %entry = memref.load %table[%at] : !table
      %page = arith.index_cast %entry : i32 to index
      %x = func.call @lhs(%a, %page) : (!in, index) -> !lhs
      %y = func.call @rhs(%b, %t) : (!in, index) -> !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %page, %next : index, !acc
    } {tile.stages = ${STAGES}}
    func.call @put(%sum, %out, %n) : (!acc, !out, index) -> ()
  }
  return
}

// The inner loop starts afresh in each trip of the outer, and is a trip shorter each time.
func.func @nested(%a: !in {tile.align = 16}, %b: !in {tile.align = 16}, %out: !out {llvm.noalias},
                  %tiles: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<1.0> : !acc
  %points = memref.dim %out, %c0 : !out
  scf.forall (%n) in (%points) {
    %first = arith.subi %tiles, %n : index
    %sum = scf.for %t = %first to %tiles step %c1 iter_args(%acc = %ones) -> !acc {
      %x = func.call @lhs(%a, %t) : (!in, index) -> !lhs
      %inner = scf.for %u = %t to %tiles step %c1 iter_args(%part = %acc) -> !acc {
        %y = func.call @rhs(%b, %u) : (!in, index) -> !rhs
        %next = vector.contract #product %x, %y, %part : !lhs, !rhs into !acc
        scf.yield %next : !acc
      } {tile.stages = ${STAGES}}
      scf.yield %inner : !acc
    } {tile.stages = ${OUTER:="auto"}}
    func.call @put(%sum, %out, %n) : (!acc, !out, index) -> ()
  }
  return
}

// A negative entry of the table stands for no tile.
func.func @conditional(%a: !in {tile.align = 16}, %b: !in {tile.align = 16}, %table: !table,
                       %out: !out {llvm.noalias}, %tiles: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<1.0> : !acc
  %twos = arith.constant dense<2.0> : !lhs
  %points = memref.dim %out, %c0 : !out
  scf.forall (%n) in (%points) {
    %first = arith.subi %tiles, %n : index
    %sum = scf.for %t = %first to %tiles step %c1 iter_args(%acc = %ones) -> !acc {
      %entry = memref.load %table[%t] : !table
      %page = arith.index_cast %entry : i32 to index
      %present = arith.cmpi sge, %page, %c0 : index
      %x = scf.if %present -> !lhs {
        %read = func.call @lhs(%a, %page) : (!in, index) -> !lhs
        scf.yield %read : !lhs
      } else {
        scf.yield %twos : !lhs
      }
      %y = func.call @rhs(%b, %t) : (!in, index) -> !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    } {tile.stages = ${STAGES}}
    func.call @put(%sum, %out, %n) : (!acc, !out, index) -> ()
  }
  return
}

// The same, with the product under the condition too.
func.func @skipping(%a: !in {tile.align = 16}, %b: !in {tile.align = 16}, %table: !table,
                    %out: !out {llvm.noalias}, %tiles: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<1.0> : !acc
  %points = memref.dim %out, %c0 : !out
  scf.forall (%n) in (%points) {
    %first = arith.subi %tiles, %n : index
    %sum = scf.for %t = %first to %tiles step %c1 iter_args(%acc = %ones) -> !acc {
      %entry = memref.load %table[%t] : !table
      %page = arith.index_cast %entry : i32 to index
      %present = arith.cmpi sge, %page, %c0 : index
      %kept = scf.if %present -> !acc {
        %x = func.call @lhs(%a, %page) : (!in, index) -> !lhs
        %y = func.call @rhs(%b, %t) : (!in, index) -> !rhs
        %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
        scf.yield %next : !acc
      } else {
        scf.yield %acc : !acc
      }
      scf.yield %kept : !acc
    } {tile.stages = ${STAGES}}
    func.call @put(%sum, %out, %n) : (!acc, !out, index) -> ()
  }
  return
}

// Each trip reads what the trip before wrote.
func.func @in_place(%a: !in {tile.align = 16}, %out: !out {llvm.noalias}, %tiles: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0.0 : f32
  %points = memref.dim %out, %c0 : !out
  scf.forall (%n) in (%points) {
    %first = arith.subi %tiles, %n : index
    scf.for %t = %first to %tiles step %c1 {
      %old = vector.transfer_read %out[%n, %c0, %c0], %pad : !out, !acc
      %x = func.call @lhs(%a, %t) : (!in, index) -> !lhs
      %new = func.call @alternate(%x, %old) : (!lhs, !acc) -> !acc
      vector.transfer_write %new, %out[%n, %c0, %c0] : !acc, !out
    } {tile.stages = ${STAGES}}
  }
  return
}

// %a ends within its last tile.
func.func @padded(%a: !in {tile.align = 16}, %b: !in {tile.align = 16}, %out: !out {llvm.noalias},
                  %tiles: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %ones = arith.constant dense<1.0> : !acc
  %pad = arith.constant ${PAD:=3.0} : f16
  %points = memref.dim %out, %c0 : !out
  scf.forall (%n) in (%points) {
    %first = arith.subi %tiles, %n : index
    %sum = scf.for %t = %first to %tiles step %c1 iter_args(%acc = %ones) -> !acc {
      %row = arith.muli %t, %c64 : index
      %x = vector.transfer_read %a[%row, %c0], %pad : !in, !lhs
      %y = func.call @rhs(%b, %t) : (!in, index) -> !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    } {tile.stages = ${STAGES}}
    func.call @put(%sum, %out, %n) : (!acc, !out, index) -> ()
  }
  return
}

// Only the first %rows rows of %a count.
func.func @masked(%a: !in {tile.align = 16}, %b: !in {tile.align = 16}, %out: !out {llvm.noalias},
                  %rows: index, %tiles: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %ones = arith.constant dense<1.0> : !acc
  %pad = arith.constant 0.0 : f16
  %points = memref.dim %out, %c0 : !out
  scf.forall (%n) in (%points) {
    %first = arith.subi %tiles, %n : index
    %sum = scf.for %t = %first to %tiles step %c1 iter_args(%acc = %ones) -> !acc {
      %row = arith.muli %t, %c64 : index
      %left = arith.subi %rows, %row : index
      %mask = vector.create_mask %left, %c16 : vector<64x16xi1>
      %x = vector.transfer_read %a[%row, %c0], %pad, %mask : !in, !lhs
      %y = func.call @rhs(%b, %t) : (!in, index) -> !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    } {tile.stages = ${STAGES}}
    func.call @put(%sum, %out, %n) : (!acc, !out, index) -> ()
  }
  return
}

// Each trip writes a tile of its own, from any stage. The grid has one point.
func.func @writing(%a: !in {tile.align = 16}, %b: !in {tile.align = 16}, %out: !out {llvm.noalias},
                %tiles: index) {
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<1.0> : !acc
  scf.forall (%first) in (1) {
    %sum = scf.for %t = %first to %tiles step %c1 iter_args(%acc = %ones) -> !acc {
      %x = func.call @lhs(%a, %t) {tile.stage = 0} : (!in, index) -> !lhs
      %y = func.call @rhs(%b, %t) {tile.stage = 0} : (!in, index) -> !rhs
      %term = vector.contract #product %x, %y, %ones {tile.stage = ${PRODUCT:=1}}
          : !lhs, !rhs into !acc
      func.call @put(%term, %out, %t) {tile.stage = ${WRITE:=1}} : (!acc, !out, index) -> ()
      %next = arith.subf %term, %acc {tile.stage = 3} : !acc
      scf.yield %next : !acc
    }
    func.call @put(%sum, %out, %tiles) : (!acc, !out, index) -> ()
  }
  return
}

// The second loop's rings can lie where the first one's did.
func.func @twice(%a: !in {tile.align = 16}, %b: !in {tile.align = 16}, %out: !out {llvm.noalias},
                 %tiles: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<1.0> : !acc
  %points = memref.dim %out, %c0 : !out
  scf.forall (%n) in (%points) {
    %first = arith.subi %tiles, %n : index
    %half = scf.for %t = %first to %tiles step %c1 iter_args(%acc = %ones) -> !acc {
      %x = func.call @lhs(%a, %t) : (!in, index) -> !lhs
      %y = func.call @rhs(%b, %t) : (!in, index) -> !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    } {tile.stages = ${STAGES}}
    %sum = scf.for %t = %first to %tiles step %c1 iter_args(%acc = %half) -> !acc {
      %x = func.call @lhs(%a, %t) : (!in, index) -> !lhs
      %y = func.call @rhs(%b, %first) : (!in, index) -> !rhs
      %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    } {tile.stages = ${STAGES}}
    func.call @put(%sum, %out, %n) : (!acc, !out, index) -> ()
  }
  return
}
