// DEFINE: %{pipeline} = tilec %examples/matmul.mlir -t sm_80 --stop-after pipeline-loops

// Three buffers: two iterations are issued before the loop, and one more in each trip.
// RUN: %{pipeline} -DSTAGES=3 | FileCheck %s --check-prefix=RING
// RUN: tilec %examples/matmul_scheduled.mlir -t sm_80 --stop-after pipeline-loops \
// RUN:   | FileCheck %s --check-prefix=RING
// RING-COUNT-2: tile.alloc {{.*}} slots = 3>
// RING-COUNT-2: tile.commit
// RING-NOT: tile.commit
// RING: scf.for
// RING-DAG: tile.await {{.*}} pending 1
// RING-DAG: tile.copy_async
// RING-DAG: tile.mma

// RUN: %{pipeline} -DSTAGES=1 | FileCheck %s --check-prefix=OFF --implicit-check-not=slots
// OFF-NOT: tile.copy_async
// OFF: scf.for

// RUN: tilec %s -t gfx942 -DSTAGES=2 -DNOALIAS=llvm.noalias --stop-after pipeline-loops \
// RUN:   | FileCheck %s --check-prefix=REGISTERS
// REGISTERS: tile.load
// REGISTERS: scf.for {{.*}} -> ({{.*}}vector<256xf32>
// REGISTERS:   tile.load

// Where the write may overlap the read, "auto" keeps the order and a number is refused.
// RUN: tilec %s -t gfx942 --stop-after pipeline-loops | FileCheck %s --check-prefix=IN-ORDER
// IN-ORDER-NOT: tile.load
// IN-ORDER: scf.for
// RUN: %exits 1 tilec %s -t gfx942 -DSTAGES=2 --stop-after pipeline-loops 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OVERLAP

func.func @copy(%x: memref<?xf32> {${NOALIAS:=}}, %y: memref<?xf32>, %n: index) {
  %step = arith.constant 256 : index
  %pad = arith.constant 0.0 : f32
  scf.forall (%first) in (1) {
    scf.for %i = %first to %n step %step {
      // OVERLAP: :[[@LINE+1]]:12: error: this op cannot run early, as tile.stages demands: it may overlap {{.*}} llvm.noalias
      %v = vector.transfer_read %x[%i], %pad : memref<?xf32>, vector<256xf32>
      // OVERLAP: :[[@LINE+1]]:7: note: it would overtake this op
      vector.transfer_write %v, %y[%i] : vector<256xf32>, memref<?xf32>
    } {tile.stages = ${STAGES:="auto"}}
  }
  return
}
