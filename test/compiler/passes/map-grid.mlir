// RUN: tilec %s -t gfx942 --stop-after map-grid | tilec-opt --canonicalize \
// RUN:   | FileCheck %s --implicit-check-not=tile.grid

// Five million points are more than the 2^21 blocks that gfx942 takes along x. The blocks that
// round the launch up do nothing.
// CHECK-LABEL: @folded
// CHECK-DAG: %[[X:.*]] = arith.constant 2097152 : index
// CHECK-DAG: %[[Y:.*]] = arith.constant 3 : index
// CHECK-DAG: %[[Z:.*]] = arith.constant 1 : index
// CHECK-DAG: %[[POINTS:.*]] = arith.constant 5000000 : index
// CHECK: tile.launch %[[X]], %[[Y]], %[[Z]]
// CHECK: %[[EXISTS:.*]] = arith.cmpi slt, %{{.*}}, %[[POINTS]]
// CHECK: scf.if %[[EXISTS]]
// CHECK:   tile.store
func.func @folded(%value: i8, %out: memref<?xi8>) {
  scf.forall (%i) in (5000000) {
    %tile = vector.broadcast %value : i8 to vector<1xi8>
    vector.store %tile, %out[%i] : memref<?xi8>, vector<1xi8>
  }
  return
}

// A matmul's neighbours share reads, so its order depends on the band. A transpose's do not.
// DEFINE: %{rows} = tilec-opt --map-grid=band-rows=1
// RUN: tilec %examples/matmul.mlir -t sm_80 --stop-after choose-warps -o %t.matmul
// RUN: %{rows} %t.matmul -o %t.rows
// RUN: tilec-opt --map-grid %t.matmul | not cmp -s - %t.rows
// RUN: tilec %examples/transpose.mlir -t sm_80 --stop-after choose-warps -o %t.transpose
// RUN: %{rows} %t.transpose -o %t.rows
// RUN: tilec-opt --map-grid %t.transpose | cmp - %t.rows
