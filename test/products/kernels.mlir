// Products of small tiles, with their operands stored or computed in several ways.
!t = ${T:=f16}
!s = ${SUM:=f32}
!matrix = memref<?x?x!t>
!sums = memref<?x?x!s>
!lhs = vector<${BM:=4}x${BK:=64}x!t>
!rhs = vector<${BN:=64}x${BK}x!t>
!acc = vector<${BM}x${BN}x!s>
#mk = affine_map<(m, n, k) -> (m, k)>
#km = affine_map<(m, n, k) -> (k, m)>
#nk = affine_map<(m, n, k) -> (n, k)>
#kn = affine_map<(m, n, k) -> (k, n)>
#mn = affine_map<(m, n, k) -> (m, n)>
#linear = {indexing_maps = [#mk, #nk, #mn], iterator_types = ["parallel", "parallel", "reduction"]}
#turned = {indexing_maps = [#km, #kn, #mn], iterator_types = ["parallel", "parallel", "reduction"]}
#batched = {indexing_maps = [affine_map<(b, m, n, k) -> (b, m, k)>, affine_map<(b, m, n, k) -> (b, n, k)>,
                             affine_map<(b, m, n, k) -> (b, m, n)>],
            iterator_types = ["parallel", "parallel", "parallel", "reduction"]}

// c += a x transpose(b).
func.func @linear(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !sums {tile.align = 16})
    attributes {${HINTS:=}} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant ${ZERO:=0.0} : !t
  %no_sum = arith.constant ${ZERO} : !s
  %m = memref.dim %a, %c0 : !matrix
  %k = memref.dim %a, %c1 : !matrix
  %n = memref.dim %b, %c0 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %old = vector.transfer_read %c[%i, %j], %no_sum : !sums, !acc
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %old) -> !acc {
      %x = vector.transfer_read %a[%i, %l], %pad : !matrix, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !matrix, !rhs
      %next = vector.contract #linear %x, %y, %acc : !lhs, !rhs into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !sums
  }
  return
}

// c = transpose(a) x b.
func.func @turned(%a: !matrix {tile.align = 16}, %b: !matrix {tile.align = 16}, %c: !sums {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bk = arith.constant ${BK} : index
  %pad = arith.constant ${ZERO} : !t
  %zero = arith.constant dense<${ZERO}> : !acc
  %k = memref.dim %a, %c0 : !matrix
  %m = memref.dim %a, %c1 : !matrix
  %n = memref.dim %b, %c1 : !matrix
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step (${BM}, ${BN}) {
    %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
      %x = vector.transfer_read %a[%l, %i], %pad : !matrix, vector<${BK}x${BM}x!t>
      %y = vector.transfer_read %b[%l, %j], %pad : !matrix, vector<${BK}x${BN}x!t>
      %next = vector.contract #turned %x, %y, %acc : vector<${BK}x${BM}x!t>, vector<${BK}x${BN}x!t> into !acc
      scf.yield %next : !acc
    }
    vector.transfer_write %sum, %c[%i, %j] : !acc, !sums
  }
  return
}

// The row sums and the column sums of one tile of (1 / a) x transpose(1 / b). Where a fragment has
// padding, the quotients are not finite, and no copy of a row may be counted twice.
func.func @margins(%a: memref<${BM}x${BK}xf16>, %b: memref<${BN}x${BK}xf16>, %rows: memref<${BM}xf32>,
                   %columns: memref<${BN}xf32>) attributes {${HINTS}} {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f16
  %no_sums = arith.constant dense<0.0> : vector<${BM}x${BN}xf32>
  %no_rows = arith.constant dense<0.0> : vector<${BM}xf32>
  %no_columns = arith.constant dense<0.0> : vector<${BN}xf32>
  %left_ones = arith.constant dense<1.0> : vector<${BM}x${BK}xf16>
  %right_ones = arith.constant dense<1.0> : vector<${BN}x${BK}xf16>
  scf.forall (%i) in (1) {
    %x = vector.transfer_read %a[%c0, %c0], %pad : memref<${BM}x${BK}xf16>, vector<${BM}x${BK}xf16>
    %y = vector.transfer_read %b[%c0, %c0], %pad : memref<${BN}x${BK}xf16>, vector<${BN}x${BK}xf16>
    %u = arith.divf %left_ones, %x : vector<${BM}x${BK}xf16>
    %v = arith.divf %right_ones, %y : vector<${BN}x${BK}xf16>
    %p = vector.contract #linear %u, %v, %no_sums : vector<${BM}x${BK}xf16>, vector<${BN}x${BK}xf16> into vector<${BM}x${BN}xf32>
    %by_row = vector.multi_reduction <add>, %p, %no_rows [1] : vector<${BM}x${BN}xf32> to vector<${BM}xf32>
    %by_column = vector.multi_reduction <add>, %p, %no_columns [0] : vector<${BM}x${BN}xf32> to vector<${BN}xf32>
    vector.transfer_write %by_row, %rows[%c0] : vector<${BM}xf32>, memref<${BM}xf32>
    vector.transfer_write %by_column, %columns[%c0] : vector<${BN}xf32>, memref<${BN}xf32>
  }
  return
}

// c[i] = a[i] x transpose(b[i]), for one tile of four.
func.func @batched(%a: memref<?x?x?x!t> {tile.align = 16}, %b: memref<?x?x?x!t> {tile.align = 16}, %c: memref<?x?x?x!s>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant ${ZERO} : !t
  %zero = arith.constant dense<${ZERO}> : vector<4x${BM}x${BN}x!s>
  scf.forall (%i) in (1) {
    %x = vector.transfer_read %a[%c0, %c0, %c0], %pad : memref<?x?x?x!t>, vector<4x${BM}x${BK}x!t>
    %y = vector.transfer_read %b[%c0, %c0, %c0], %pad : memref<?x?x?x!t>, vector<4x${BN}x${BK}x!t>
    %p = vector.contract #batched %x, %y, %zero : vector<4x${BM}x${BK}x!t>, vector<4x${BN}x${BK}x!t> into vector<4x${BM}x${BN}x!s>
    vector.transfer_write %p, %c[%c0, %c0, %c0] : vector<4x${BM}x${BN}x!s>, memref<?x?x?x!s>
  }
  return
}
