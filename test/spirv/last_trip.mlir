// y[0] = the sum of x[places[i]] for i < n, with both read from global or from shared memory.
!global_x = memref<8xi32>
!global_places = memref<8xindex>
!shared_x = memref<8xi32, #gpu.address_space<workgroup>>
!shared_places = memref<8xindex, #gpu.address_space<workgroup>>

gpu.module @kernels {
  gpu.func @sum(%global_x: !global_x, %global_places: !global_places, %y: memref<1xi32>, %n: index)
      workgroup(%shared_x: !shared_x, %shared_places: !shared_places) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %zero = arith.constant 0 : i32
    %thread = gpu.thread_id x
    %threads = gpu.block_dim x
    scf.for %i = %thread to %c8 step %threads {
      %term = memref.load %global_x[%i] : !global_x
      %place = memref.load %global_places[%i] : !global_places
      memref.store %term, %shared_x[%i] : !shared_x
      memref.store %place, %shared_places[%i] : !shared_places
    }
    gpu.barrier
    %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> i32 {
      %place = memref.load %${FROM}_places[%i] : !${FROM}_places
      %term = memref.load %${FROM}_x[%place] : !${FROM}_x
      %next = arith.addi %sum, %term : i32
      scf.yield %next : i32
    }
    %is_first = arith.cmpi eq, %thread, %c0 : index
    scf.if %is_first {
      memref.store %total, %y[%c0] : memref<1xi32>
    }
    gpu.return
  }
}
