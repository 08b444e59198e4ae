// What LLVM refuses in a thread kernel is its author's to mend, and has a place.
// RUN: %exits 1 tilec %s -t gfx942 --kernel vote -o /dev/null 2>&1 | FileCheck %s --check-prefix=BALLOT
// RUN: %exits 1 tilec %s -t gfx942 --kernel variable -o /dev/null 2>&1 | FileCheck %s --check-prefix=VARIABLE
// RUN: %exits 1 tilec %s -t gfx942 --kernel stack -o /dev/null 2>&1 | FileCheck %s --check-prefix=STACK

gpu.module @kernels {
  // BALLOT: :[[@LINE+2]]:3: error: LLVM cannot compile this kernel for gfx942: Cannot select
  // BALLOT: :[[@LINE+2]]:12: note: check this op, which goes to LLVM as written
  gpu.func @vote(%x: memref<i32>, %flag: i1) kernel {
    %all = rocdl.ballot %flag : i32
    memref.store %all, %x[] : memref<i32>
    gpu.return
  }

  // VARIABLE: :[[@LINE+1]]:3: error: LLVM cannot compile this kernel for gfx942: alloca on amdgpu must be in addrspace(5)
  gpu.func @variable(%x: memref<i32>, %count: i32) kernel {
    %place = llvm.alloca %count x i32 : (i32) -> !llvm.ptr
    %word = llvm.load volatile %place : !llvm.ptr -> i32
    memref.store %word, %x[] : memref<i32>
    gpu.return
  }

  // STACK: :[[@LINE+1]]:3: error: LLVM cannot compile this: stack frame size
  gpu.func @stack(%x: memref<i32>, %i: index, %j: index) kernel {
    %own = memref.alloca() : memref<1000000xi32>
    %word = memref.load %x[] : memref<i32>
    memref.store %word, %own[%i] : memref<1000000xi32>
    %other = memref.load %own[%j] : memref<1000000xi32>
    memref.store %other, %x[] : memref<i32>
    gpu.return
  }
}
