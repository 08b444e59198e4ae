// Memrefs that loops and branches pass on.
!room = memref<64xf32, 3>
!rest = memref<?xf32, strided<[1], offset: ?>>

gpu.module @kernels {
  // Moves a block's elements down by one place on each trip, from one buffer to the other.
  gpu.func @swapped(%x: memref<?xf32>, %trips: index) workgroup(%one: !room, %other: !room) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %i = gpu.global_id x
    %own = gpu.thread_id x
    %after = arith.addi %own, %c1 : index
    %next = arith.remui %after, %c64 : index
    %first = memref.load %x[%i] : memref<?xf32>
    memref.store %first, %one[%own] : !room
    %last:2 = scf.for %trip = %c0 to %trips step %c1 iter_args(%from = %one, %to = %other) -> (!room, !room) {
      gpu.barrier
      %value = memref.load %from[%next] : !room
      memref.store %value, %to[%own] : !room
      scf.yield %to, %from : !room, !room
    }
    %result = memref.load %last#0[%own] : !room
    memref.store %result, %x[%i] : memref<?xf32>
    gpu.return
  }
}

// Doubles 16 elements of x, the next 16 of y, and so on. Then it ends the one whose turn it is with its length.
func.func @walked(%x: memref<?xf32>, %y: memref<?xf32>, %trips: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c16 = arith.constant 16 : index
  %pad = arith.constant 0.0 : f32
  %xs = memref.cast %x : memref<?xf32> to !rest
  %ys = memref.cast %y : memref<?xf32> to !rest
  scf.forall (%only) in (1) {
    scf.for %trip = %c0 to %trips step %c1 iter_args(%now = %xs, %then = %ys) -> (!rest, !rest) {
      %old = vector.transfer_read %now[%c0], %pad : !rest, vector<16xf32>
      %new = arith.addf %old, %old : vector<16xf32>
      vector.transfer_write %new, %now[%c0] : vector<16xf32>, !rest
      %a = func.call @skip(%then) : (!rest) -> !rest
      %b = func.call @skip(%now) : (!rest) -> !rest
      scf.yield %a, %b : !rest, !rest
    }
    %odd = arith.index_cast %trips : index to i1
    %chosen = arith.select %odd, %y, %x : memref<?xf32>
    %n = memref.dim %chosen, %c0 : memref<?xf32>
    %int = arith.index_cast %n : index to i32
    %length = arith.sitofp %int : i32 to f32
    %lengths = vector.broadcast %length : f32 to vector<8xf32>
    %seven = vector.create_mask %c7 : vector<8xi1>
    %end = arith.subi %n, %c7 : index
    vector.mask %seven { vector.transfer_write %lengths, %chosen[%end] : vector<8xf32>, memref<?xf32> } : vector<8xi1>
  }
  return
}

func.func private @skip(%all: !rest) -> !rest {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %n = memref.dim %all, %c0 : !rest
  %left = arith.subi %n, %c16 : index
  %rest = memref.subview %all[16] [%left] [1] : !rest to !rest
  return %rest : !rest
}

// In branches between blocks, a thread adds its neighbour's number three times: to x if odd, else to y.
gpu.module @branches {
  gpu.func @jumping(%x: memref<?xi32>, %y: memref<?xi32>) kernel {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %three = arith.constant 3 : i32
    %lanes = arith.constant 32 : i32
    %i = gpu.thread_id x
    %own = arith.index_cast %i : index to i32
    %odd = arith.trunci %own : i32 to i1
    cf.cond_br %odd, ^head(%x, %zero : memref<?xi32>, i32), ^even
  ^even:
    cf.br ^head(%y, %zero : memref<?xi32>, i32)
  ^head(%chosen: memref<?xi32>, %trip: i32):
    %more = arith.cmpi slt, %trip, %three : i32
    cf.cond_br %more, ^body, ^end
  ^body:
    %other, %valid = gpu.shuffle xor %own, %one, %lanes : i32
    %old = memref.load %chosen[%i] : memref<?xi32>
    %new = arith.addi %old, %other : i32
    memref.store %new, %chosen[%i] : memref<?xi32>
    %next = arith.addi %trip, %one : i32
    cf.br ^head(%chosen, %next : memref<?xi32>, i32)
  ^end:
    gpu.return
  }
}
