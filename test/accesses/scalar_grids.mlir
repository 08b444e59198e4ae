// Grids whose bodies have only scalars.
!row = memref<?x${T:=f32}>
!matrix = memref<?x?x${T}>
!integers = memref<?xi32>

func.func @copy(%x: !row {tile.align = ${ALIGN:=16}}, %y: !row {tile.align = ${ALIGN}}) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %y, %c0 : !row
  scf.forall (%i) in (%n) {
    %v = memref.load %x[%i] : !row
    memref.store %v, %y[%i] : !row
  }
  return
}

func.func @copy_matrix(%x: !matrix {tile.align = ${ALIGN}}, %y: !matrix {tile.align = ${ALIGN}}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.dim %y, %c0 : !matrix
  %n = memref.dim %y, %c1 : !matrix
  scf.forall (%i, %j) in (%m, %n) {
    %v = memref.load %x[%i, %j] : !matrix
    memref.store %v, %y[%i, %j] : !matrix
  }
  return
}

// The same, by a flat grid and a view of each row.
func.func @copy_flat(%x: !matrix {tile.align = ${ALIGN}}, %y: !matrix {tile.align = ${ALIGN}}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.dim %y, %c0 : !matrix
  %n = memref.dim %y, %c1 : !matrix
  %all = arith.muli %m, %n : index
  scf.forall (%point) in (%all) {
    %i = arith.divui %point, %n : index
    %j = arith.remui %point, %n : index
    %row = memref.subview %x[%i, 0] [1, %n] [1, 1] : !matrix to memref<?x${T}, strided<[1], offset: ?>>
    %v = memref.load %row[%j] : memref<?x${T}, strided<[1], offset: ?>>
    memref.store %v, %y[%i, %j] : !matrix
  }
  return
}

func.func @transpose(%x: !matrix {tile.align = ${ALIGN}}, %y: !matrix {tile.align = ${ALIGN}}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.dim %y, %c0 : !matrix
  %n = memref.dim %y, %c1 : !matrix
  scf.forall (%i, %j) in (%m, %n) {
    %v = memref.load %x[%j, %i] : !matrix
    memref.store %v, %y[%i, %j] : !matrix
  }
  return
}

// y[h, i, j] = x[h, i, j] * scales[h] + bias[j], at every third j from 1.
func.func @stepped(%x: memref<?x?x?xi32>, %scales: !integers, %bias: !integers, %y: memref<?x?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %heads = memref.dim %y, %c0 : memref<?x?x?xi32>
  %m = memref.dim %y, %c1 : memref<?x?x?xi32>
  %n = memref.dim %y, %c2 : memref<?x?x?xi32>
  scf.forall (%h, %i, %j) = (0, 0, 1) to (%heads, %m, %n) step (1, 1, 3) {
    %v = memref.load %x[%h, %i, %j] : memref<?x?x?xi32>
    %scale = memref.load %scales[%h] : !integers
    %offset = memref.load %bias[%j] : !integers
    %scaled = arith.muli %v, %scale : i32
    %sum = arith.addi %scaled, %offset : i32
    memref.store %sum, %y[%h, %i, %j] : memref<?x?x?xi32>
  }
  return
}

// y[i] = table[x[i]], or fallback[0] where x[i] is negative. Neither is read where it is not needed.
func.func @lookup(%x: !integers, %table: !integers, %fallback: !integers, %y: !integers) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %y, %c0 : !integers
  scf.forall (%i) in (%n) {
    %key = memref.load %x[%i] : !integers
    %place = arith.index_cast %key : i32 to index
    %isValid = arith.cmpi sge, %place, %c0 : index
    %v = scf.if %isValid -> i32 {
      %found = memref.load %table[%place] : !integers
      scf.yield %found : i32
    } else {
      %other = memref.load %fallback[%c0] : !integers
      scf.yield %other : i32
    }
    memref.store %v, %y[%i] : !integers
  }
  return
}

// Each iteration reads back what it has written, perhaps through another memref.
func.func @read_back(%x: !integers, %y: !integers) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %y, %c0 : !integers
  scf.forall (%i) in (%n) {
    %after = arith.subi %n, %i : index
    %mirrored = arith.subi %after, %c1 : index
    %own = arith.index_cast %i : index to i32
    %old = memref.load %x[%mirrored] : !integers
    %new = arith.addi %old, %own : i32
    memref.store %new, %x[%mirrored] : !integers
    %again = memref.load %x[%mirrored] : !integers
    memref.store %again, %y[%i] : !integers
  }
  return
}

// Counts each key, and all of them. `tickets` gets the count before each iteration's.
func.func @histogram(%x: !integers, %counts: !integers, %total: memref<i32>, %tickets: !integers) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %n = memref.dim %x, %c0 : !integers
  scf.forall (%i) in (%n) {
    %key = memref.load %x[%i] : !integers
    %place = arith.index_cast %key : i32 to index
    %count = memref.atomic_rmw addi %one, %counts[%place] : (i32, !integers) -> i32
    %ticket = memref.atomic_rmw addi %one, %total[] : (i32, memref<i32>) -> i32
    memref.store %ticket, %tickets[%i] : !integers
  }
  return
}

// A loop whose bounds all iterations share.
func.func @matmul(%a: memref<?x?xi32>, %b: memref<?x?xi32>, %c: memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %m = memref.dim %c, %c0 : memref<?x?xi32>
  %n = memref.dim %c, %c1 : memref<?x?xi32>
  %k = memref.dim %a, %c1 : memref<?x?xi32>
  scf.forall (%i, %j) in (%m, %n) {
    %sum = scf.for %l = %c0 to %k step %c1 iter_args(%acc = %zero) -> i32 {
      %x = memref.load %a[%i, %l] : memref<?x?xi32>
      %y = memref.load %b[%l, %j] : memref<?x?xi32>
      %product = arith.muli %x, %y : i32
      %next = arith.addi %acc, %product : i32
      scf.yield %next : i32
    }
    memref.store %sum, %c[%i, %j] : memref<?x?xi32>
  }
  return
}

// A loop whose bounds differ: y[i] is the sum of every other x from starts[i] up to starts[i + 1].
func.func @segments(%x: !integers, %starts: !integers, %y: !integers) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  %n = memref.dim %y, %c0 : !integers
  scf.forall (%i) in (%n) {
    %after = arith.addi %i, %c1 : index
    %low = memref.load %starts[%i] : !integers
    %high = memref.load %starts[%after] : !integers
    %sum = scf.for %l = %low to %high step %two iter_args(%acc = %zero) -> i32 : i32 {
      %place = arith.index_cast %l : i32 to index
      %v = memref.load %x[%place] : !integers
      %next = arith.addi %acc, %v : i32
      scf.yield %next : i32
    }
    memref.store %sum, %y[%i] : !integers
  }
  return
}

// An scf.while: y[i] is the number of links from i to a negative one.
func.func @depths(%parents: !integers, %y: !integers) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %n = memref.dim %y, %c0 : !integers
  scf.forall (%i) in (%n) {
    %root, %depth = scf.while (%node = %i, %links = %zero) : (index, i32) -> (i32, i32) {
      %parent = memref.load %parents[%node] : !integers
      %exists = arith.cmpi sge, %parent, %zero : i32
      scf.condition(%exists) %parent, %links : i32, i32
    } do {
    ^bb0(%parent: i32, %links: i32):
      %node = arith.index_cast %parent : i32 to index
      %more = arith.addi %links, %one : i32
      scf.yield %node, %more : index, i32
    }
    memref.store %depth, %y[%i] : !integers
  }
  return
}
