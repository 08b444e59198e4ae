// Each kernel but the last three reverses a block's 64 elements, through one spelling of shared memory.
!line = memref<?xf32>
!named = memref<64xf32, #gpu.address_space<workgroup>>
!numbered = memref<64xf32, 3>
!bytes = memref<?xi8, #gpu.address_space<workgroup>>

gpu.module @kernels {
  memref.global "private" @staging : !numbered
  memref.global "private" constant @squares : memref<2x3xi16> = dense<[[0, 1, 4], [9, 16, -25]]>

  func.func @reverse(%x: !line, %shared: !numbered) attributes {no_inline} {
    %c63 = arith.constant 63 : index
    %t = gpu.thread_id x
    %i = gpu.global_id x
    %own = memref.load %x[%i] : !line
    memref.store %own, %shared[%t] : !numbered
    gpu.barrier
    %mirror = arith.subi %c63, %t : index
    %other = memref.load %shared[%mirror] : !numbered
    memref.store %other, %x[%i] : !line
    return
  }

  gpu.func @attribution(%x: !line) workgroup(%unused: !named, %shared: !numbered) kernel {
    func.call @reverse(%x, %shared) : (!line, !numbered) -> ()
    gpu.return
  }

  gpu.func @global(%x: !line) kernel {
    %shared = memref.get_global @staging : !numbered
    func.call @reverse(%x, %shared) : (!line, !numbered) -> ()
    gpu.return
  }

  gpu.func @allocation(%x: !line) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %named = memref.alloc() : !named
    %shared = memref.memory_space_cast %named : !named to !numbered
    func.call @reverse(%x, %shared) : (!line, !numbered) -> ()
    memref.dealloc %named : !named
    gpu.return
  }

  // The static memory comes first, and must stay apart from the dynamic.
  gpu.func @dynamic(%x: !line, %skip: index) workgroup(%fixed: !numbered) kernel {
    %bytes = gpu.dynamic_shared_memory : !bytes
    %named = memref.view %bytes[%skip][] : !bytes to !named
    %shared = memref.memory_space_cast %named : !named to !numbered
    func.call @reverse(%x, %shared) : (!line, !numbered) -> ()
    func.call @reverse(%x, %fixed) : (!line, !numbered) -> ()
    gpu.barrier
    func.call @reverse(%x, %shared) : (!line, !numbered) -> ()
    gpu.return
  }

  // y = squares[i % 2, i % 3], by way of a private array that is indexed at run time.
  gpu.func @tables(%y: memref<?xi16>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %i = gpu.global_id x
    %row = arith.remui %i, %c2 : index
    %column = arith.remui %i, %c3 : index
    %squares = memref.get_global @squares : memref<2x3xi16>
    %own = memref.alloca() : memref<3xi16>
    scf.for %j = %c0 to %c3 step %c1 {
      %square = memref.load %squares[%row, %j] : memref<2x3xi16>
      memref.store %square, %own[%j] : memref<3xi16>
    }
    %result = memref.load %own[%column] : memref<3xi16>
    memref.store %result, %y[%i] : memref<?xi16>
    gpu.return
  }

  gpu.func @histogram(%x: memref<?xi8>, %counts: memref<16xf32>) workgroup(%own: memref<16xf32, 3>) kernel {
    %c16 = arith.constant 16 : index
    %zero = arith.constant 0.0 : f32
    %one = arith.constant 1.0 : f32
    %t = gpu.thread_id x
    %i = gpu.global_id x
    %keeps = arith.cmpi ult, %t, %c16 : index
    scf.if %keeps {
      memref.store %zero, %own[%t] : memref<16xf32, 3>
    }
    gpu.barrier
    %byte = memref.load %x[%i] : memref<?xi8>
    %bin = arith.index_castui %byte : i8 to index
    %before = memref.atomic_rmw addf %one, %own[%bin] : (f32, memref<16xf32, 3>) -> f32
    gpu.barrier
    scf.if %keeps {
      %count = memref.load %own[%t] : memref<16xf32, 3>
      %total = memref.atomic_rmw addf %count, %counts[%t] : (f32, memref<16xf32>) -> f32
    }
    gpu.return
  }

  // Doubles x, with each thread starting from its own element and striding over the grid.
  gpu.func @strided(%x: !line) kernel {
    %c0 = arith.constant 0 : index
    %n = memref.dim %x, %c0 : !line
    %first = gpu.global_id x
    %threads = gpu.block_dim x
    %blocks = gpu.grid_dim x
    %step = arith.muli %threads, %blocks : index
    scf.for %i = %first to %n step %step {
      %old = memref.load %x[%i] : !line
      %new = arith.addf %old, %old : f32
      memref.store %new, %x[%i] : !line
    }
    gpu.return
  }
}
