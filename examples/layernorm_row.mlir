// Layer norm for rows of up to BN elements, which it reads once. norms.mlir takes any length.
!matrix = memref<?x?xf16>
!line = memref<?xf16>
!row = vector<${BN:=1024}xf16>
!wide = vector<${BN}xf32>

func.func private @mean(%v: !wide, %count: f32) -> f32 {
  %total = vector.reduction <add>, %v : !wide into f32
  %mean = arith.divf %total, %count : f32
  return %mean : f32
}

func.func @layernorm(%x: !matrix {tile.align = 16}, %gain: !line {tile.align = 16},
                     %bias: !line {tile.align = 16}, %y: !matrix {tile.align = 16}, %eps: f32)
    attributes {tile.warps = ${WARPS:=4}} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bn = arith.constant ${BN} : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !wide
  %m = memref.dim %x, %c0 : !matrix
  %n = memref.dim %x, %c1 : !matrix
  %fits = arith.cmpi sle, %n, %bn : index
  cf.assert %fits, "a row of x is longer than BN"
  %n_int = arith.index_cast %n : index to i32
  %count = arith.sitofp %n_int : i32 to f32
  scf.forall (%i) in (%m) {
    %row = vector.transfer_read %x[%i, %c0], %pad : !matrix, !row
    %gain_row = vector.transfer_read %gain[%c0], %pad : !line, !row
    %bias_row = vector.transfer_read %bias[%c0], %pad : !line, !row
    %wide = arith.extf %row : !row to !wide
    %mean = func.call @mean(%wide, %count) : (!wide, f32) -> f32
    %means = vector.broadcast %mean : f32 to !wide
    %exists = vector.create_mask %n : vector<${BN}xi1>
    %shifted = arith.subf %wide, %means : !wide
    %centred = arith.select %exists, %shifted, %zero : vector<${BN}xi1>, !wide
    %squares = arith.mulf %centred, %centred : !wide
    %variance = func.call @mean(%squares, %count) : (!wide, f32) -> f32
    %safe = arith.addf %variance, %eps : f32
    %inverse = math.rsqrt %safe : f32
    %inverses = vector.broadcast %inverse : f32 to !wide
    %unit = arith.mulf %centred, %inverses : !wide
    %gains = arith.extf %gain_row : !row to !wide
    %biases = arith.extf %bias_row : !row to !wide
    %scaled = math.fma %unit, %gains, %biases : !wide
    %out = arith.truncf %scaled : !wide to !row
    vector.transfer_write %out, %y[%i, %c0] : !row, !matrix
  }
  return
}
