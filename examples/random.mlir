// Fills x with uniform numbers in [0, 1), from 256 xorshift generators in each block. Their state is
// extra shared memory, and their seed is a field of the kernel state. No signature mentions either.
!ints = vector<256xi32>
!floats = vector<256xf32>
!generators = memref<256xi32, #gpu.address_space<workgroup>>

func.func private @seed() -> i32 attributes {tile.state = "seed"}
func.func private @generators() -> !generators attributes {tile.hidden = "generators"}

// Shared memory starts with any bytes, so each iteration of the grid must call this first.
func.func private @start(%stream: index) {
  %c0 = arith.constant 0 : index
  %golden = arith.constant dense<0x9E3779B9> : !ints
  %one = arith.constant dense<1> : !ints
  %seed = func.call @seed() : () -> i32
  %number = arith.index_cast %stream : index to i32
  %first = arith.addi %number, %seed : i32
  %firsts = vector.broadcast %first : i32 to !ints
  %step = vector.step : vector<256xindex>
  %steps = arith.index_cast %step : vector<256xindex> to !ints
  %places = arith.addi %firsts, %steps : !ints
  %mixed = arith.muli %places, %golden : !ints
  %state = arith.ori %mixed, %one : !ints
  %generators = func.call @generators() : () -> !generators
  vector.store %state, %generators[%c0] : !generators, !ints
  return
}

func.func private @draw() -> !floats attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant dense<5> : !ints
  %c8 = arith.constant dense<8> : !ints
  %c13 = arith.constant dense<13> : !ints
  %c17 = arith.constant dense<17> : !ints
  %unit = arith.constant dense<0x33800000> : !floats // 2^-24
  %generators = func.call @generators() : () -> !generators
  %x0 = vector.load %generators[%c0] : !generators, !ints
  %s1 = arith.shli %x0, %c13 : !ints
  %x1 = arith.xori %x0, %s1 : !ints
  %s2 = arith.shrui %x1, %c17 : !ints
  %x2 = arith.xori %x1, %s2 : !ints
  %s3 = arith.shli %x2, %c5 : !ints
  %x3 = arith.xori %x2, %s3 : !ints
  vector.store %x3, %generators[%c0] : !generators, !ints
  %high = arith.shrui %x3, %c8 : !ints
  %whole = arith.uitofp %high : !ints to !floats
  %uniform = arith.mulf %whole, %unit : !floats
  return %uniform : !floats
}

func.func @random(%x: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %c1024 = arith.constant 1024 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  scf.forall (%i) = (0) to (%n) step (1024) {
    func.call @start(%i) : (index) -> ()
    scf.for %j = %c0 to %c1024 step %c256 {
      %numbers = func.call @draw() : () -> !floats
      %at = arith.addi %i, %j : index
      vector.transfer_write %numbers, %x[%at] : !floats, memref<?xf32>
    }
  }
  return
}
