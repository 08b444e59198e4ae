// Compares the tile start + slope x column with each row's bound.
!t = ${T:=i64}
!tile = vector<4x256x!t>

func.func @ramps(%bounds: memref<4x!t>, %start: ${START:=i16}, %out: memref<7x4x256xi8>)
    attributes {tile.warps = 1} {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : !t
  %slope = arith.constant dense<${SLOPE:=1}> : vector<256x!t>
  scf.forall (%i) in (1) {
    %step = vector.step : vector<256xindex>
    %columns = arith.index_cast %step : vector<256xindex> to vector<256x!t>
    %rises = arith.muli %columns, %slope : vector<256x!t>
    %first = arith.${WIDEN:=extsi} %start : ${START} to !t
    %firsts = vector.broadcast %first : !t to vector<256x!t>
    %line = arith.addi %firsts, %rises : vector<256x!t>
    %ramp = vector.broadcast %line : vector<256x!t> to !tile
    %each = vector.transfer_read %bounds[%c0], %pad : memref<4x!t>, vector<4x!t>
    %column = vector.shape_cast %each : vector<4x!t> to vector<4x1x!t>
    %bound = vector.broadcast %column : vector<4x1x!t> to !tile
    %slt = arith.cmpi slt, %ramp, %bound : !tile
    %slt_bytes = arith.extui %slt : vector<4x256xi1> to vector<4x256xi8>
    vector.transfer_write %slt_bytes, %out[%c0, %c0, %c0] : vector<4x256xi8>, memref<7x4x256xi8>
    %sle = arith.cmpi sle, %bound, %ramp : !tile
    %sle_bytes = arith.extui %sle : vector<4x256xi1> to vector<4x256xi8>
    %c1 = arith.constant 1 : index
    vector.transfer_write %sle_bytes, %out[%c1, %c0, %c0] : vector<4x256xi8>, memref<7x4x256xi8>
    %sgt = arith.cmpi sgt, %ramp, %bound : !tile
    %sgt_bytes = arith.extui %sgt : vector<4x256xi1> to vector<4x256xi8>
    %c2 = arith.constant 2 : index
    vector.transfer_write %sgt_bytes, %out[%c2, %c0, %c0] : vector<4x256xi8>, memref<7x4x256xi8>
    %sge = arith.cmpi sge, %bound, %ramp : !tile
    %sge_bytes = arith.extui %sge : vector<4x256xi1> to vector<4x256xi8>
    %c3 = arith.constant 3 : index
    vector.transfer_write %sge_bytes, %out[%c3, %c0, %c0] : vector<4x256xi8>, memref<7x4x256xi8>
    %eq = arith.cmpi eq, %ramp, %bound : !tile
    %eq_bytes = arith.extui %eq : vector<4x256xi1> to vector<4x256xi8>
    %c4 = arith.constant 4 : index
    vector.transfer_write %eq_bytes, %out[%c4, %c0, %c0] : vector<4x256xi8>, memref<7x4x256xi8>
    %ult = arith.cmpi ult, %bound, %ramp : !tile
    %ult_bytes = arith.extui %ult : vector<4x256xi1> to vector<4x256xi8>
    %c5 = arith.constant 5 : index
    vector.transfer_write %ult_bytes, %out[%c5, %c0, %c0] : vector<4x256xi8>, memref<7x4x256xi8>
    %most = arith.constant dense<77> : !tile
    %small = arith.cmpi slt, %ramp, %most : !tile
    %both = arith.andi %sge, %small : vector<4x256xi1>
    %both_bytes = arith.extui %both : vector<4x256xi1> to vector<4x256xi8>
    %c6 = arith.constant 6 : index
    vector.transfer_write %both_bytes, %out[%c6, %c0, %c0] : vector<4x256xi8>, memref<7x4x256xi8>
  }
  return
}
