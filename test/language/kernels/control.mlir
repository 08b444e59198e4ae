// The ops of scf that normalize rewrites.
!matrix = memref<?x24xi32>
!row = vector<24xi32>

// y[2i + j] = x[2i + j] + j
func.func @inner_forall(%x: !matrix, %y: !matrix) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %rows = memref.dim %x, %c0 : !matrix
  scf.forall (%i) = (0) to (%rows) step (2) {
    scf.forall (%j, %column) = (0, 0) to (2, 24) step (1, 8) {
      %row = arith.addi %i, %j : index
      %old = vector.transfer_read %x[%row, %column], %pad : !matrix, vector<8xi32>
      %one = arith.index_cast %j : index to i32
      %all = vector.broadcast %one : i32 to vector<8xi32>
      %new = arith.addi %old, %all : vector<8xi32>
      vector.transfer_write %new, %y[%row, %column] : vector<8xi32>, !matrix
    }
  }
  return
}

// y[0] = the sum of x's rows
func.func @parallel(%x: !matrix, %y: !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant dense<0> : !row
  %rows = memref.dim %x, %c0 : !matrix
  scf.forall (%i) in (1) {
    %sum = scf.parallel (%j) = (%c0) to (%rows) step (%c1) init (%zero) -> !row {
      %row = vector.load %x[%j, %c0] : !matrix, !row
      scf.reduce(%row : !row) {
      ^bb0(%u: !row, %v: !row):
        %both = arith.addi %u, %v : !row
        scf.reduce.return %both : !row
      }
    }
    vector.store %sum, %y[%c0, %c0] : !matrix, !row
  }
  return
}

// y = x, with row 1 doubled and row 4 squared
func.func @switch(%x: !matrix, %y: !matrix) {
  %c0 = arith.constant 0 : index
  %rows = memref.dim %x, %c0 : !matrix
  scf.forall (%i) in (%rows) {
    %old = vector.load %x[%i, %c0] : !matrix, !row
    %new = scf.index_switch %i -> !row
    case 4 {
      %squared = arith.muli %old, %old : !row
      scf.yield %squared : !row
    }
    case 1 {
      %doubled = scf.execute_region -> !row {
        %sum = arith.addi %old, %old : !row
        scf.yield %sum : !row
      }
      scf.yield %doubled : !row
    }
    case 4294967298 {
      %zero = arith.constant dense<0> : !row
      scf.yield %zero : !row
    }
    default {
      scf.yield %old : !row
    }
    vector.store %new, %y[%i, %c0] : !matrix, !row
  }
  return
}

// y = x + 1
func.func @affine(%x: !matrix, %y: !matrix) {
  %c0 = arith.constant 0 : index
  %ones = arith.constant dense<1> : vector<8xi32>
  %rows = memref.dim %x, %c0 : !matrix
  scf.forall (%i) in (1) {
    affine.parallel (%row, %part) = (0, 0) to (symbol(%rows), 3) {
      affine.prefetch %x[%row, 0], read, locality<3>, data : !matrix
      %old = affine.vector_load %x[%row, %part * 8] : !matrix, vector<8xi32>
      %new = arith.addi %old, %ones : vector<8xi32>
      affine.vector_store %new, %y[%row, %part * 8] : !matrix, vector<8xi32>
    }
  }
  return
}
