// Each kernel copies some of x to y, through addresses that have tripped other compilers.
!line = memref<?xf16>
!rows = memref<?x?xf16, strided<[?, 1], offset: ?>>
!tile = vector<16x512xf16>

// x may end within a word.
func.func @ragged(%x: !line {tile.align = 16}, %y: memref<512xf16> {tile.align = 16}) {
  %pad = arith.constant -1.0 : f16
  scf.forall (%c0) in (1) {
    %tile = vector.transfer_read %x[%c0], %pad : !line, vector<512xf16>
    vector.store %tile, %y[%c0] : memref<512xf16>, vector<512xf16>
  }
  return
}

// Takes x for 16 rows from row `row` of a matrix that starts that many rows before it. The pitch is a
// sum of terms of both signs.
func.func @far(%x: !line, %y: memref<16x512xf16>, %row: index, %more: index, %less: index) {
  %c16 = arith.constant 16 : index
  %c512 = arith.constant 512 : index
  %c5000 = arith.constant 5000 : index
  %pad = arith.constant 0.0 : f16
  %difference = arith.subi %more, %less : index
  %pitch = arith.addi %difference, %c5000 : index
  %rows = arith.addi %row, %c16 : index
  %start = affine.apply affine_map<()[r, p] -> (-r * p)>()[%row, %pitch]
  %matrix = memref.reinterpret_cast %x to offset: [%start], sizes: [%rows, %c512], strides: [%pitch, 1] : !line to !rows
  scf.forall (%c0) in (1) {
    %tile = vector.transfer_read %matrix[%row, %c0], %pad : !rows, !tile
    vector.store %tile, %y[%c0, %c0] : memref<16x512xf16>, !tile
  }
  return
}

// The pitch of y may be odd, though its first element is aligned.
func.func @pitched(%x: memref<16x512xf16> {tile.align = 16}, %y: !line {tile.align = 16}, %pitch: index) {
  %c16 = arith.constant 16 : index
  %c512 = arith.constant 512 : index
  scf.forall (%c0) in (1) {
    %matrix = memref.reinterpret_cast %y to offset: [%c0], sizes: [%c16, %c512], strides: [%pitch, 1] : !line to !rows
    %tile = vector.load %x[%c0, %c0] : memref<16x512xf16>, !tile
    vector.transfer_write %tile, %matrix[%c0, %c0] : !tile, !rows
  }
  return
}
