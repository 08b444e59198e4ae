// Fills x with MARK, which shows which variant ran.
func.func @mark(%x: memref<?xi32, strided<[1], offset: ?>> {tile.align = ${ALIGN:=4}}) {
  %c0 = arith.constant 0 : index
  %most = arith.constant ${MOST:=100} : index
  %marks = arith.constant dense<${MARK:=1}> : vector<64xi32>
  %n = memref.dim %x, %c0 : memref<?xi32, strided<[1], offset: ?>>
  %fits = arith.cmpi sle, %n, %most : index
  cf.assert %fits, "x is longer than ${MOST}"
  scf.forall (%i) = (0) to (%n) step (64) {
    vector.transfer_write %marks, %x[%i] : vector<64xi32>, memref<?xi32, strided<[1], offset: ?>>
  }
  return
}
