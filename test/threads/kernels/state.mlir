// State and hidden arguments of every kind, in a tile kernel and in a thread kernel.
!line = memref<?xf32, strided<[?], offset: ?>>
!tile = vector<64xf32>

func.func private @flag() -> i1 attributes {tile.state = "flag"}
func.func private @table() -> !line attributes {tile.state = "table"}
func.func private @scale() -> f16 attributes {tile.state = "scale"}
func.func private @unreached() -> i64 attributes {tile.state = "unreached"}
func.func private @bias() -> f64 attributes {tile.state = "bias"}
func.func private @output() -> memref<?xf32> attributes {tile.hidden = "output"}
func.func private @room() -> memref<?xf32, 3> attributes {tile.hidden = "room"}

// flag ? x * scale : bias
func.func private @adjust(%x: f32) -> f32 attributes {no_inline} {
  %flag = func.call @flag() : () -> i1
  %scale = func.call @scale() : () -> f16
  %bias = func.call @bias() : () -> f64
  %wide = arith.extf %scale : f16 to f32
  %narrow = arith.truncf %bias : f64 to f32
  %scaled = arith.mulf %x, %wide : f32
  %y = arith.select %flag, %scaled, %narrow : f32
  return %y : f32
}

// Moves a tile along by one place, through the extra shared memory.
func.func private @rotate(%x: !tile) -> !tile attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %room = func.call @room() : () -> memref<?xf32, 3>
  vector.store %x, %room[%c0] : memref<?xf32, 3>, !tile
  %first = memref.load %room[%c0] : memref<?xf32, 3>
  memref.store %first, %room[%c64] : memref<?xf32, 3>
  %y = vector.load %room[%c1] : memref<?xf32, 3>, !tile
  return %y : !tile
}

func.func @tiles(%factor: f32) {
  %c0 = arith.constant 0 : index
  %table = func.call @table() : () -> !line
  %n = memref.dim %table, %c0 : !line
  scf.forall (%i) = (0) to (%n) step (64) {
    %pad = arith.constant 0.0 : f32
    %x = vector.transfer_read %table[%i], %pad : !line, !tile
    %once = func.call @rotate(%x) : (!tile) -> !tile
    %twice = func.call @rotate(%once) : (!tile) -> !tile
    %adjusted = func.call @adjust(%factor) : (f32) -> f32
    %factors = vector.broadcast %adjusted : f32 to !tile
    %y = arith.mulf %twice, %factors : !tile
    %output = func.call @output() : () -> memref<?xf32>
    vector.transfer_write %y, %output[%i] : !tile, memref<?xf32>
  }
  return
}

func.func @host(%blocks: index) {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    %table = func.call @table() : () -> !line
    %output = func.call @output() : () -> memref<?xf32>
    %x = memref.load %table[%i] : !line
    %y = func.call @adjust(%x) : (f32) -> f32
    memref.store %y, %output[%i] : memref<?xf32>
    gpu.terminator
  }
  return
}
