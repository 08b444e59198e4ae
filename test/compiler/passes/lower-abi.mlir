// RUN: rm -rf %t && split-file --leading-lines %s %t && cd %t
// RUN: tilec fill.mlir -t sm_80 --stop-after lower-abi | tilec-opt | FileCheck %s
// RUN: tilec fill.mlir -t sm_80 && FileCheck %s --check-prefix=JSON < fill.json
// RUN: %exits 1 tilec loaded-bound.mlir -t sm_80 2>&1 | FileCheck %s --check-prefix=ERROR

//--- fill.mlir
// A memref with a static shape is a pointer alone, and a dynamic size follows its pointer.
// CHECK: func.func @fill(
// CHECK-SAME: %arg0: !llvm.ptr<1>
// CHECK-SAME: %arg1: !llvm.ptr<1>
// CHECK-SAME: %arg2: i{{32|64}}
// CHECK-SAME: %arg3: f32
// CHECK-NOT: {{%arg4:|memref<|tile.launch|tile.require}}

// JSON-DAG: "name": "table"
// JSON-DAG: "name": "out"
// JSON-DAG: "name": "scale"
// JSON-DAG: "out is too long"
func.func @fill(%table: memref<64xf32>, %out: memref<?xf32>, %scale: f32) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %n = memref.dim %out, %c0 : memref<?xf32>
  %fits = arith.cmpi sle, %n, %c64 : index
  cf.assert %fits, "out is too long"
  scf.forall (%i) in (%n) {
    %x = memref.load %table[%i] : memref<64xf32>
    %y = arith.mulf %x, %scale : f32
    memref.store %y, %out[%i] : memref<?xf32>
  }
  return
}

//--- loaded-bound.mlir
func.func @loaded_bound(%count: memref<index>, %out: memref<?xindex>) {
  %n = memref.load %count[] : memref<index>
  // ERROR: :[[@LINE+2]]:3: error: the launcher computes {{.*}} only on scalar arguments and sizes
  // ERROR: :[[@LINE-2]]:8: note: it depends on this
  scf.forall (%i) in (%n) {
    memref.store %i, %out[%i] : memref<?xindex>
  }
  return
}
