// DEFINE: %{distribute} = tilec %s -t sm_80 --stop-after distribute

// 256 elements in one warp are eight scalars a thread, moved as widely as the alignment allows.
// RUN: %{distribute} -DALIGN=16 | FileCheck %s --implicit-check-not='vector<' -D#WORDS=4
// RUN: %{distribute} -DALIGN=8 | FileCheck %s --implicit-check-not='vector<' -D#WORDS=2
// CHECK: gpu.thread_id
// CHECK: %{{[0-9]+}}:[[#WORDS]] = simt.load
// CHECK-COUNT-8: arith.mulf {{.*}} : f32
// CHECK-NOT: arith.mulf
// CHECK: simt.store

func.func @square(%x: memref<4x256xf32> {tile.align = ${ALIGN}}) attributes {tile.warps = 1} {
  %c0 = arith.constant 0 : index
  scf.forall (%i) in (4) {
    %v = vector.load %x[%i, %c0] : memref<4x256xf32>, vector<256xf32>
    %w = arith.mulf %v, %v : vector<256xf32>
    vector.store %w, %x[%i, %c0] : memref<4x256xf32>, vector<256xf32>
  }
  return
}
