// A read that shares a branch with other work cannot run early.
// RUN: tilec %s -t sm_80 --explain -o %t.ptx | FileCheck %s --check-prefix=AUTO
// RUN: %exits 1 tilec %s -t sm_80 -DSTAGES=2 -o %t.ptx 2>&1 | FileCheck %s --check-prefix=NUMBER

func.func @copy(%x: memref<?xf32> {llvm.noalias}, %y: memref<?xf32>, %n: index, %few: index) {
  %step = arith.constant 256 : index
  %pad = arith.constant 0.0 : f32
  scf.forall (%first) in (1) {
    scf.for %i = %first to %n step %step {
      %chosen = arith.cmpi ne, %i, %few : index
      scf.if %chosen {
        // AUTO: :[[@LINE+2]]: slower: not issued early; it stands in a branch with other work
        // NUMBER: :[[@LINE+1]]:14: error: this read cannot be issued early, as tile.stages demands: it stands in a branch with other work, or in a no_inline helper; give it a branch of its own, or a mask
        %v = vector.transfer_read %x[%i], %pad : memref<?xf32>, vector<256xf32>
        vector.transfer_write %v, %y[%i] : vector<256xf32>, memref<?xf32>
      }
    } {tile.stages = ${STAGES:="auto"}}
  }
  return
}
