// Matrix products in many settings. Sums are exact on small whole numbers.
!t = ${T:=f16}
!s = ${SUM:=f32}
!in = memref<?x?x!t>
!out = memref<?x?x!s>
!lhs = vector<${BM:=64}x${BK:=32}x!t>
!rhs = vector<${BN:=64}x${BK}x!t>
!acc = vector<${BM}x${BN}x!s>
#schedule = #tile.schedule<${SCHEDULE:=}>
#product = {
  indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
                   affine_map<(m, n, k) -> (n, k)>,
                   affine_map<(m, n, k) -> (m, n)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}

func.func private @sizes(%a: !in, %b: !in) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.dim %a, %c0 : !in
  %n = memref.dim %b, %c0 : !in
  %k = memref.dim %a, %c1 : !in
  return %m, %n, %k : index, index, index
}

func.func private @step(%a: !in, %b: !in, %i: index, %j: index, %l: index, %acc: !acc) -> !acc {
  %pad = arith.constant ${PAD:=0.0} : !t
  %x = vector.transfer_read %a[%i, %l], %pad : !in, !lhs
  %y = vector.transfer_read %b[%j, %l], %pad : !in, !rhs
  %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
  return %next : !acc
}

func.func private @add(%a: !in, %b: !in, %i: index, %j: index, %from: index, %to: index,
                       %first: !acc) -> !acc {
  %bk = arith.constant ${BK} : index
  %sum = scf.for %l = %from to %to step %bk iter_args(%acc = %first) -> !acc {
    %next = func.call @step(%a, %b, %i, %j, %l, %acc) : (!in, !in, index, index, index, !acc) -> !acc
    scf.yield %next : !acc
  } {tile.stages = ${STAGES:="auto"}}
  return %sum : !acc
}

func.func private @product(%a: !in, %b: !in, %i: index, %j: index, %k: index) -> !acc {
  %c0 = arith.constant 0 : index
  %zero = arith.constant dense<${PAD_SUM:=0.0}> : !acc
  %sum = func.call @add(%a, %b, %i, %j, %c0, %k, %zero) : (!in, !in, index, index, index, index, !acc) -> !acc
  return %sum : !acc
}

func.func @plain(%a: !in {tile.align = 16}, %b: !in {tile.align = 16}, %c: !out {tile.align = 16})
    attributes {tile.warps = ${WARPS:=4}, tile.schedule = #schedule} {
  %m, %n, %k = func.call @sizes(%a, %b) : (!in, !in) -> (index, index, index)
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = func.call @product(%a, %b, %i, %j, %k) : (!in, !in, index, index, index) -> !acc
    vector.transfer_write %sum, %c[%i, %j] : !acc, !out
  }
  return
}

// Each batch has its own rows of a, b and c.
func.func @batched(%a: !in {tile.align = 16}, %b: !in {tile.align = 16},
                   %c: memref<?x?x?x!s> {tile.align = 16}) attributes {tile.warps = ${WARPS}, tile.schedule = #schedule} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %batches = memref.dim %c, %c0 : memref<?x?x?x!s>
  %m = memref.dim %c, %c1 : memref<?x?x?x!s>
  %n = memref.dim %c, %c2 : memref<?x?x?x!s>
  %k = memref.dim %a, %c1 : !in
  scf.forall (%h, %i, %j) = (0, 0, 0) to (%batches, %m, %n) step (1, ${BM}, ${BN}) {
    %row = affine.apply affine_map<(h, i)[m] -> (h * m + i)>(%h, %i)[%m]
    %column = affine.apply affine_map<(h, j)[n] -> (h * n + j)>(%h, %j)[%n]
    %sum = func.call @product(%a, %b, %row, %column, %k) : (!in, !in, index, index, index) -> !acc
    vector.transfer_write %sum, %c[%h, %i, %j] : !acc, memref<?x?x?x!s>
  }
  return
}

func.func @accumulate(%a: !in {tile.align = 16}, %b: !in {tile.align = 16},
                      %c: !out {tile.align = 16}) attributes {tile.warps = ${WARPS}, tile.schedule = #schedule} {
  %c0 = arith.constant 0 : index
  %pad = arith.constant ${PAD_SUM} : !s
  %m, %n, %k = func.call @sizes(%a, %b) : (!in, !in) -> (index, index, index)
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %old = vector.transfer_read %c[%i, %j], %pad : !out, !acc
    %sum = func.call @add(%a, %b, %i, %j, %c0, %k, %old) : (!in, !in, index, index, index, index, !acc) -> !acc
    vector.transfer_write %sum, %c[%i, %j] : !acc, !out
  }
  return
}

func.func @add_afterwards(%a: !in {tile.align = 16}, %b: !in {tile.align = 16},
                          %c: !out {tile.align = 16}) attributes {tile.warps = ${WARPS}, tile.schedule = #schedule} {
  %pad = arith.constant ${PAD_SUM} : !s
  %m, %n, %k = func.call @sizes(%a, %b) : (!in, !in) -> (index, index, index)
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %product = func.call @product(%a, %b, %i, %j, %k) : (!in, !in, index, index, index) -> !acc
    %old = vector.transfer_read %c[%i, %j], %pad : !out, !acc
    %sum = arith.${ADD:=addf} %old, %product : !acc
    vector.transfer_write %sum, %c[%i, %j] : !acc, !out
  }
  return
}

// c gets the sum of the first `steps`, between the loops, and d the whole sum.
func.func @two_loops(%a: !in {tile.align = 16, llvm.noalias}, %b: !in {tile.align = 16, llvm.noalias},
                     %c: !out {tile.align = 16, llvm.noalias}, %d: !out {tile.align = 16}, %steps: index)
    attributes {tile.warps = ${WARPS}, tile.schedule = #schedule} {
  %middle = affine.apply affine_map<(steps) -> (steps * ${BK})>(%steps)
  %m, %n, %k = func.call @sizes(%a, %b) : (!in, !in) -> (index, index, index)
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %part = func.call @product(%a, %b, %i, %j, %middle) : (!in, !in, index, index, index) -> !acc
    vector.transfer_write %part, %c[%i, %j] : !acc, !out
    %sum = func.call @add(%a, %b, %i, %j, %middle, %k, %part) : (!in, !in, index, index, index, index, !acc) -> !acc
    vector.transfer_write %sum, %d[%i, %j] : !acc, !out
  }
  return
}

// Round r adds the product's first r steps.
func.func @nested(%a: !in {tile.align = 16}, %b: !in {tile.align = 16}, %c: !out {tile.align = 16},
                  %rounds: index) attributes {tile.warps = ${WARPS}, tile.schedule = #schedule} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant dense<${PAD_SUM}> : !acc
  %m, %n, %k = func.call @sizes(%a, %b) : (!in, !in) -> (index, index, index)
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %r = %c0 to %rounds step %c1 iter_args(%acc = %zero) -> !acc {
      %end = affine.apply affine_map<(r) -> (r * ${BK})>(%r)
      %next = func.call @add(%a, %b, %i, %j, %c0, %end, %acc) : (!in, !in, index, index, index, index, !acc) -> !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !out
  }
  return
}

// An iteration makes a whole row of tiles.
func.func @strips(%a: !in {tile.align = 16}, %b: !in {tile.align = 16},
                  %c: !out {tile.align = 16, llvm.noalias}) attributes {tile.warps = ${WARPS}, tile.schedule = #schedule} {
  %c0 = arith.constant 0 : index
  %bn = arith.constant ${BN} : index
  %m, %n, %k = func.call @sizes(%a, %b) : (!in, !in) -> (index, index, index)
  scf.forall (%i) = (0) to (%m) step (${BM}) {
    scf.for %j = %c0 to %n step %bn {
      %sum = func.call @product(%a, %b, %i, %j, %k) : (!in, !in, index, index, index) -> !acc
      vector.transfer_write %sum, %c[%i, %j] : !acc, !out
    }
  }
  return
}

// Only the steps that `keep` marks. It has a row for each row of tiles, or with ROW=%c0 one for all.
func.func @sparse(%a: !in {tile.align = 16}, %b: !in {tile.align = 16},
                  %c: !out {tile.align = 16, llvm.noalias}, %keep: memref<?x?xi1>)
    attributes {tile.warps = ${WARPS}, tile.schedule = #schedule} {
  %c0 = arith.constant 0 : index
  %bk = arith.constant ${BK} : index
  %bm = arith.constant ${BM} : index
  %zero = arith.constant dense<${PAD_SUM}> : !acc
  %m, %n, %k = func.call @sizes(%a, %b) : (!in, !in) -> (index, index, index)
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %row = arith.divui %i, %bm : index
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %trip = arith.divui %l, %bk : index
      %kept = memref.load %keep[${ROW:=%row}, %trip] : memref<?x?xi1>
      %next = scf.if %kept -> !acc {
        %more = func.call @step(%a, %b, %i, %j, %l, %acc) : (!in, !in, index, index, index, !acc) -> !acc
        scf.yield %more : !acc
      } else {
        scf.yield %acc : !acc
      }
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !out
  }
  return
}

// Each row of tiles adds the first `counts` of the steps that its row of `pages` lists.
func.func @paged(%a: !in {tile.align = 16}, %b: !in {tile.align = 16},
                 %c: !out {tile.align = 16 ${NOALIAS:=, llvm.noalias}}, %pages: memref<?x?xi32>,
                 %counts: memref<?xi32>) attributes {tile.warps = ${WARPS}, tile.schedule = #schedule} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %bm = arith.constant ${BM} : index
  %zero = arith.constant dense<${PAD_SUM}> : !acc
  %m, %n, %k = func.call @sizes(%a, %b) : (!in, !in) -> (index, index, index)
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %row = arith.divui %i, %bm : index
    %count = memref.load %counts[%row] : memref<?xi32>
    %trips = arith.index_cast %count : i32 to index
    %sum = scf.for %trip = %c0 to %trips step %c1 iter_args(%acc = %zero) -> !acc {
      %entry = memref.load %pages[%row, %trip] : memref<?x?xi32>
      %page = arith.index_cast %entry : i32 to index
      %l = arith.muli %page, %bk : index
      %next = func.call @step(%a, %b, %i, %j, %l, %acc) : (!in, !in, index, index, index, !acc) -> !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !out
  }
  return
}

// Only the tiles on and below the diagonal, each summed as far as its last row.
func.func @triangle(%a: !in {tile.align = 16}, %b: !in {tile.align = 16},
                    %c: !out {tile.align = 16, llvm.noalias}) attributes {tile.warps = ${WARPS}, tile.schedule = #schedule} {
  %m, %n, %k = func.call @sizes(%a, %b) : (!in, !in) -> (index, index, index)
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %below = arith.cmpi sle, %j, %i : index
    %end = affine.min affine_map<(i)[k] -> (i + ${BM}, k)>(%i)[%k]
    scf.if %below {
      %sum = func.call @product(%a, %b, %i, %j, %end) : (!in, !in, index, index, index) -> !acc
      vector.transfer_write %sum, %c[%i, %j] : !acc, !out
    }
  }
  return
}

// The product goes to c, narrowed, and to d, transposed. Its rows' sums are added to `totals`.
func.func @epilogue(%a: !in {tile.align = 16}, %b: !in {tile.align = 16},
                    %c: memref<?x?x${NARROW:=f16}> {tile.align = 16, llvm.noalias},
                    %d: !out {tile.align = 16, llvm.noalias}, %totals: memref<?x!s>)
    attributes {tile.warps = ${WARPS}, tile.schedule = #schedule} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bm = arith.constant ${BM} : index
  %none = arith.constant dense<${PAD_SUM}> : vector<${BM}x!s>
  %m, %n, %k = func.call @sizes(%a, %b) : (!in, !in) -> (index, index, index)
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = func.call @product(%a, %b, %i, %j, %k) : (!in, !in, index, index, index) -> !acc
    %narrow = arith.${CAST:=truncf} %sum : !acc to vector<${BM}x${BN}x${NARROW}>
    vector.transfer_write %narrow, %c[%i, %j] : vector<${BM}x${BN}x${NARROW}>, memref<?x?x${NARROW}>
    vector.transfer_write %sum, %d[%j, %i] {permutation_map = affine_map<(n, m) -> (m, n)>} : !acc, !out
    %rows = vector.multi_reduction <add>, %sum, %none [1] : !acc to vector<${BM}x!s>
    scf.for %r = %c0 to %bm step %c1 {
      %row = arith.addi %i, %r : index
      %exists = arith.cmpi slt, %row, %m : index
      scf.if %exists {
        %one = vector.extract %rows[%r] : !s from vector<${BM}x!s>
        %old = memref.atomic_rmw ${ADD} %one, %totals[%row] : (!s, memref<?x!s>) -> !s
      }
    }
  }
  return
}

// Copies its rows of a to `spare`, and multiplies the copy. No read may pass that write.
func.func @reads_own_write(%a: !in {tile.align = 16}, %b: !in {tile.align = 16, llvm.noalias},
                           %c: !out {tile.align = 16}, %spare: !in {tile.align = 16})
    attributes {tile.warps = ${WARPS}, tile.schedule = #schedule} {
  %c0 = arith.constant 0 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant ${PAD} : !t
  %zero = arith.constant dense<${PAD_SUM}> : !acc
  %m, %n, %k = func.call @sizes(%a, %b) : (!in, !in) -> (index, index, index)
  scf.forall (%i) = (0) to (%m) step (${BM}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %a[%i, %l], %pad : !in, !lhs
      vector.transfer_write %x, %spare[%i, %l] : !lhs, !in
      %next = func.call @step(%spare, %b, %i, %c0, %l, %acc) : (!in, !in, index, index, index, !acc) -> !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %c0] : !acc, !out
  }
  return
}

// Two sums share the tiles of a, and follow a carried position: c = (a x b) * (a x gate).
func.func @gated(%a: !in {tile.align = 16}, %b: !in {tile.align = 16}, %c: !out {tile.align = 16},
                 %gate: !in {tile.align = 16}) attributes {tile.warps = ${WARPS}, tile.schedule = #schedule} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %zero = arith.constant dense<${PAD_SUM}> : !acc
  %m, %n, %k = func.call @sizes(%a, %b) : (!in, !in) -> (index, index, index)
  %trips = arith.ceildivui %k, %bk : index
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sums:3 = scf.for %trip = %c0 to %trips step %c1 iter_args(%u = %zero, %v = %zero, %at = %c0)
        -> (!acc, !acc, index) {
      %l = arith.muli %at, %bk : index
      %next_u = func.call @step(%a, %b, %i, %j, %l, %u) : (!in, !in, index, index, index, !acc) -> !acc
      %next_v = func.call @step(%a, %gate, %i, %j, %l, %v) : (!in, !in, index, index, index, !acc) -> !acc
      %next_at = arith.addi %at, %c1 : index
      scf.yield %next_u, %next_v, %next_at : !acc, !acc, index
    } {tile.stages = ${STAGES}}
    %both = arith.${MULTIPLY:=mulf} %sums#0, %sums#1 : !acc
    vector.transfer_write %both, %c[%i, %j] : !acc, !out
  }
  return
}

// The outer loop reads a tile of a, and the inner one multiplies it by each tile of rows of b.
func.func @held(%a: !in {tile.align = 16}, %b: !in {tile.align = 16}, %c: !out {tile.align = 16})
    attributes {tile.warps = ${WARPS}, tile.schedule = #schedule} {
  %c0 = arith.constant 0 : index
  %bk = arith.constant ${BK} : index
  %bn = arith.constant ${BN} : index
  %pad = arith.constant ${PAD} : !t
  %zero = arith.constant dense<${PAD_SUM}> : !acc
  %m, %n, %k = func.call @sizes(%a, %b) : (!in, !in) -> (index, index, index)
  scf.forall (%i) = (0) to (%m) step (${BM}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%outer = %zero) -> !acc {
      %x = vector.transfer_read %a[%i, %l], %pad : !in, !lhs
      %more = scf.for %j = %c0 to %n step %bn iter_args(%acc = %outer) -> !acc {
        %y = vector.transfer_read %b[%j, %l], %pad : !in, !rhs
        %next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc
        scf.yield %next : !acc
      }
      scf.yield %more : !acc
    } {tile.stages = ${STAGES}}
    vector.transfer_write %sum, %c[%i, %c0] : !acc, !out
  }
  return
}

// One more product follows the loop, on the first tiles of a and b.
func.func @afterwards(%a: !in {tile.align = 16}, %b: !in {tile.align = 16},
                      %c: !out {tile.align = 16}) attributes {tile.warps = ${WARPS}, tile.schedule = #schedule} {
  %c0 = arith.constant 0 : index
  %m, %n, %k = func.call @sizes(%a, %b) : (!in, !in) -> (index, index, index)
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %part = func.call @product(%a, %b, %i, %j, %k) : (!in, !in, index, index, index) -> !acc
    %sum = func.call @step(%a, %b, %i, %j, %c0, %part) : (!in, !in, index, index, index, !acc) -> !acc
    vector.transfer_write %sum, %c[%i, %j] : !acc, !out
  }
  return
}

// The outer loop's tile of a outlives an inner loop, and a row that is read after that.
func.func @row_after_loop(%a: !in {tile.align = 16}, %b: !in {tile.align = 16}, %c: !out {tile.align = 16, llvm.noalias},
                          %rows: !out {tile.align = 16}) attributes {tile.warps = ${WARPS}, tile.schedule = #schedule} {
  %c0 = arith.constant 0 : index
  %bn = arith.constant ${BN} : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant ${PAD} : !t
  %nothing = arith.constant ${PAD_SUM} : !s
  %zero = arith.constant dense<${PAD_SUM}> : !acc
  %m, %n, %k = func.call @sizes(%a, %b) : (!in, !in) -> (index, index, index)
  scf.forall (%i) = (0) to (%m) step (${BM}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %a[%i, %l], %pad : !in, !lhs
      %inner = scf.for %j = %c0 to %n step %bn iter_args(%part = %acc) -> !acc {
        %y = vector.transfer_read %b[%j, %l], %pad : !in, !rhs
        %more = vector.contract #product %x, %y, %part : !lhs, !rhs into !acc
        scf.yield %more : !acc
      }
      %row = vector.transfer_read %rows[%l, %c0], %nothing : !out, vector<${BN}x!s>
      %spread = vector.broadcast %row : vector<${BN}x!s> to !acc
      %shifted = arith.${ADD} %inner, %spread : !acc
      %first = vector.transfer_read %b[%c0, %l], %pad : !in, !rhs
      %next = vector.contract #product %x, %first, %shifted : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %c0] : !acc, !out
  }
  return
}
