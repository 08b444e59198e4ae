// A whole program, as other tools write it: host code, a launch, and modules that share names.
module attributes {gpu.container_module} {
  func.func private @show(memref<*xf32>)

  func.func @main(%count: index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %pad = arith.constant 0.0 : f32
    %blocks = memref.alloc(%count) : memref<?x2x3xf32>
    %squares = memref.alloc(%count) : memref<?x2x2xf32>
    linalg.fill ins(%pad : f32) outs(%blocks : memref<?x2x3xf32>)
    // Each thread multiplies a matrix by its transpose, and negates the element that its number picks.
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %count, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
      %i = gpu.global_id x
      %zero = arith.constant dense<0.0> : vector<2x2xf32>
      %m = vector.transfer_read %blocks[%i, %c0, %c0], %pad : memref<?x2x3xf32>, vector<2x3xf32>
      %turned = vector.transpose %m, [1, 0] : vector<2x3xf32> to vector<3x2xf32>
      %square = vector.contract {
        indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
        iterator_types = ["parallel", "parallel", "reduction"]
      } %m, %turned, %zero : vector<2x3xf32>, vector<3x2xf32> into vector<2x2xf32>
      %row = arith.andi %i, %c1 : index
      %picked = vector.extract %square[%row, 1] : f32 from vector<2x2xf32>
      %negated = arith.negf %picked : f32
      %result = vector.insert %negated, %square[%row, 1] : f32 into vector<2x2xf32>
      vector.transfer_write %result, %squares[%i, %c0, %c0] : vector<2x2xf32>, memref<?x2x2xf32>
      gpu.terminator
    }
    %shown = memref.cast %squares : memref<?x2x2xf32> to memref<*xf32>
    call @show(%shown) : (memref<*xf32>) -> ()
    return
  }

  gpu.module @first {
    func.func @change(%x: i32) -> i32 {
      %y = arith.muli %x, %x : i32
      return %y : i32
    }
    gpu.func @apply(%x: memref<?xi32>) kernel {
      %i = gpu.global_id x
      %old = memref.load %x[%i] : memref<?xi32>
      %new = func.call @change(%old) : (i32) -> i32
      memref.store %new, %x[%i] : memref<?xi32>
      gpu.return
    }
  }

  gpu.module @second {
    // Halves x until it is odd, with branches between blocks.
    func.func @change(%x: i32) -> i32 {
      %one = arith.constant 1 : i32
      cf.br ^test(%x : i32)
    ^test(%y: i32):
      %is_odd = arith.trunci %y : i32 to i1
      cf.cond_br %is_odd, ^done, ^halve
    ^halve:
      %half = arith.shrui %y, %one : i32
      cf.br ^test(%half : i32)
    ^done:
      return %y : i32
    }
    gpu.func @apply(%x: memref<?xi32>) kernel {
      %i = gpu.global_id x
      %old = memref.load %x[%i] : memref<?xi32>
      %new = func.call @change(%old) : (i32) -> i32
      memref.store %new, %x[%i] : memref<?xi32>
      gpu.return
    }
  }
}
