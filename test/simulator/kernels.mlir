// Kernels for test_command_line.py.

// Copies 256 elements of a row of x, with no bounds check.
func.func @copy(%x: memref<?x?xf32, strided<[?, ?], offset: ?>>, %y: memref<256xf32>, %row: index) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  scf.forall (%i) in (1) {
    %copied = vector.transfer_read %x[%row, %c0], %pad {in_bounds = [true]} : memref<?x?xf32, strided<[?, ?], offset: ?>>, vector<256xf32>
    vector.transfer_write %copied, %y[%c0] : vector<256xf32>, memref<256xf32>
  }
  return
}

// Half of a word, which is changed by exchanging all of it.
func.func @count(%counts: memref<?xi16, strided<[1], offset: ?>>, %at: index, %by: i16) {
  scf.forall (%i) in (3) {
    %old = memref.atomic_rmw addi %by, %counts[%at] : (i16, memref<?xi16, strided<[1], offset: ?>>) -> i16
  }
  return
}

func.func @show(%x: memref<2x3xf32>, %half: f16, %byte: i8) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  scf.forall (%i) in (2) {
    %tile = vector.transfer_read %x[%c0, %c0], %pad : memref<2x3xf32>, vector<2x3xf32>
    vector.print str "100% of block "
    vector.print %i : index
    vector.print %tile : vector<2x3xf32>
    vector.print %half : f16
    vector.print %byte : i8
  }
  return
}

// Reads 256 elements that follow one another in memory, which a gather may do across rows.
!rows = memref<?x?xf32, strided<[?, 1]>>
func.func @run_on(%x: !rows, %y: memref<256xf32>) {
  %c0 = arith.constant 0 : index
  %all = arith.constant dense<true> : vector<256xi1>
  %zero = arith.constant dense<0.0> : vector<256xf32>
  scf.forall (%i) in (1) {
    %places = vector.step : vector<256xindex>
    %run = vector.gather %x[%c0, %c0] [%places], %all, %zero
        : !rows, vector<256xindex>, vector<256xi1>, vector<256xf32> into vector<256xf32>
    vector.store %run, %y[%c0] : memref<256xf32>, vector<256xf32>
  }
  return
}
