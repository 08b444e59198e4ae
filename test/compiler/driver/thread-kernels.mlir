// What only some targets can do, and what the others say.

// RUN: tilec %s -t sm_80 --kernel talks -o - | FileCheck %s --check-prefix=TALKS
// TALKS-DAG: call.uni {{.*}}vprintf
// TALKS-DAG: call.uni {{.*}}__assertfail
// RUN: %exits 1 tilec %s -t gfx942 --kernel talks -o - 2>&1 | FileCheck %s --check-prefix=PRINT
// RUN: %exits 1 tilec %s -t opencl --kernel talks -o - 2>&1 | FileCheck %s --check-prefix=ASSERT
// RUN: tilec-sim %s -t gfx942 --kernel talks --grid 1 --block 2 limit=2 | FileCheck %s --check-prefix=SAID
// SAID: thread 0
// SAID-NEXT: thread 1
// RUN: %exits 1 tilec-sim %s -t sm_80 --kernel talks --grid 1 --block 3 limit=2 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FAILED

// RUN: tilec %s -t sm_80 --kernel nvidia -o - | FileCheck %s --check-prefix=NVIDIA
// NVIDIA-DAG: %laneid
// NVIDIA-DAG: cp.async.cg.shared.global
// NVIDIA-DAG: cp.async.wait_group
// RUN: %exits 1 tilec %s -t gfx942 --kernel nvidia -o - 2>&1 | FileCheck %s --check-prefix=NOT-NVIDIA

// RUN: tilec %s -t gfx942 --kernel amd --emit asm | FileCheck %s --check-prefix=AMD
// AMD: v_mfma_f32_16x16x16_f16
// RUN: %exits 1 tilec %s -t sm_80 --kernel amd -o - 2>&1 | FileCheck %s --check-prefix=NOT-AMD
// RUN: %exits 1 tilec %s -t gfx1100 --kernel amd -o - 2>&1 | FileCheck %s --check-prefix=NO-MFMA

// RUN: tilec %s -t sm_80 --kernel large -o /dev/null
// RUN: %exits 1 tilec %s -t gfx942 --kernel large -o - 2>&1 | FileCheck %s --check-prefix=LARGE

// RUN: tilec %s -t sm_90a --kernel paired -o %t.ptx && FileCheck %s --check-prefix=PAIRED < %t.ptx
// PAIRED: .reqnctapercluster 2, 1, 1
// RUN: tilec %s -t sm_90a --kernel paired --stop-after allocate-shared | FileCheck %s --check-prefix=ALIGNED
// ALIGNED-COUNT-2: tile.memory shared {{.*}} align 1024 at {{0|1024}} :

// RUN: %exits 1 tilec %s -t gfx942 --kernel half -o - 2>&1 | FileCheck %s --check-prefix=HALF
// RUN: %exits 1 tilec %s -t sm_80 --kernel exponential -o - 2>&1 | FileCheck %s --check-prefix=EXP
// RUN: tilec %s -t sm_80 --kernel printf -o - 2>&1 | FileCheck %s --check-prefix=UNEVEN

module attributes {gpu.container_module} {
func.func @host(%x: memref<index>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  gpu.launch_func @kernels::@paired clusters in (%c2, %c1, %c1) blocks in (%c2, %c1, %c1)
      threads in (%c1, %c1, %c1) args(%x : memref<index>)
  return
}

gpu.module @kernels {
  gpu.func @paired(%x: memref<index>) workgroup(%a: memref<index, 3> {llvm.align = 1024},
                                                %b: memref<index, 3> {llvm.align = 1024}) kernel {
    %rank = gpu.cluster_block_id x
    memref.store %rank, %a[] : memref<index, 3>
    memref.store %rank, %b[] : memref<index, 3>
    memref.store %rank, %x[] : memref<index>
    gpu.return
  }

  gpu.func @half(%x: f16) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    // HALF: :[[@LINE+1]]:10: error: {{.*}} on gfx942 a block's threads must be a multiple of 64
    %m = gpu.subgroup_mma_constant_matrix %x : !gpu.mma_matrix<16x16xf16, "COp">
    gpu.return
  }

  gpu.func @exponential(%x: f32, %y: memref<f32>) kernel {
    // EXP: :[[@LINE+1]]:10: error: sm_80 has no instruction for this op, which needs llvm.intr.exp
    %e = llvm.intr.exp(%x) : (f32) -> f32
    memref.store %e, %y[] : memref<f32>
    gpu.return
  }

  gpu.func @printf(%x: f32, %y: memref<f32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %i = gpu.thread_id x
    scf.for %j = %c0 to %i step %c1 {
      // UNEVEN-DAG: :[[@LINE+2]]:14: warning: this reduction is right only if all of a subgroup's threads
      // UNEVEN-DAG: .entry printf_(
      %sum = gpu.subgroup_reduce add %x : (f32) -> f32
      memref.store %sum, %y[] : memref<f32>
    }
    gpu.return
  }

  gpu.func @talks(%limit: index) kernel {
    %i = gpu.thread_id x
    %fits = arith.cmpi ult, %i, %limit : index
    // FAILED: :[[@LINE+2]]:5: error: {{.*}}too many threads
    // ASSERT: :[[@LINE+1]]:5: error: {{.*}}opencl
    cf.assert %fits, "too many threads"
    // PRINT: :[[@LINE+1]]:5: error: gfx942 cannot print
    gpu.printf "thread %lld\n", %i : index
    gpu.return
  }

  gpu.func @nvidia(%x: memref<128xf32> {tile.align = 16}) workgroup(%near: memref<128xf32, 3>) kernel {
    // NOT-NVIDIA: :[[@LINE+1]]:13: error: nvvm.read.ptx.sreg.laneid is not supported {{.*}}gfx942
    %lane = nvvm.read.ptx.sreg.laneid : i32
    %i = arith.index_cast %lane : i32 to index
    %c4 = arith.constant 4 : index
    %first = arith.muli %i, %c4 : index
    %copy = nvgpu.device_async_copy %x[%first], %near[%first], 4 {bypassL1} : memref<128xf32> to memref<128xf32, 3>
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group
    gpu.barrier
    %value = memref.load %near[%i] : memref<128xf32, 3>
    memref.store %value, %x[%i] : memref<128xf32>
    gpu.return
  }

  gpu.func @amd(%x: memref<64x4xf16>, %y: memref<64x4xf32>) kernel {
    %c0 = arith.constant 0 : index
    %zero = arith.constant dense<0.0> : vector<4xf32>
    %i = gpu.thread_id x
    %a = vector.load %x[%i, %c0] : memref<64x4xf16>, vector<4xf16>
    // NO-MFMA: :[[@LINE+2]]:10: error: 'amdgpu.mfma' op MFMA only supported
    // NOT-AMD: :[[@LINE+1]]:10: error: amdgpu.mfma is not supported {{.*}}sm_80
    %c = amdgpu.mfma 16x16x16 %a * %a + %zero blgp = none : vector<4xf16>, vector<4xf16>, vector<4xf32>
    vector.store %c, %y[%i, %c0] : memref<64x4xf32>, vector<4xf32>
    gpu.return
  }

  // LARGE: :[[@LINE+1]]:3: error: this kernel needs 80000 bytes of shared memory, and gfx942 has 65536
  gpu.func @large(%x: memref<f32>) workgroup(%all: memref<20000xf32, 3>) kernel {
    %i = gpu.thread_id x
    %value = memref.load %all[%i] : memref<20000xf32, 3>
    memref.store %value, %x[] : memref<f32>
    gpu.return
  }
}
}
