// RUN: tilec %s -t sm_80 --stop-after expand-collectives \
// RUN:   | FileCheck %s --implicit-check-not='{{gpu\.(shuffle|barrier|[a-z_]*reduce)}}'
// RUN: tilec %s -t vulkan1.2 --stop-after expand-collectives \
// RUN:   | FileCheck %s --check-prefix=LOGICAL --implicit-check-not=gpu.shuffle

gpu.module @kernels {
  // Two steps for a cluster of four, each moving the two words of an f64.
  // CHECK-LABEL: @cluster
  // CHECK-COUNT-4: gpu.shuffle xor {{.*}} : i32
  // LOGICAL-LABEL: @cluster
  // LOGICAL: memref.store
  // LOGICAL: gpu.barrier
  // LOGICAL: memref.load
  gpu.func @cluster(%x: f64, %out: memref<f64>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %sum = gpu.subgroup_reduce add %x cluster(size = 4) : (f64) -> f64
    memref.store %sum, %out[] : memref<f64>
    gpu.return
  }

  // CHECK-LABEL: @block
  // CHECK: tile.memory shared "scratch" {{.*}}memref<2xi32, 3>
  // CHECK-COUNT-5: gpu.shuffle xor
  // CHECK-COUNT-2: gpu.barrier
  gpu.func @block(%x: i32, %out: memref<i32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %most = gpu.all_reduce maxsi %x uniform {} : (i32) -> i32
    memref.store %most, %out[] : memref<i32>
    gpu.return
  }
}
