// DEFINE: %{stage} = tilec %s -t sm_80 --stop-after stage-operands

// RUN: %{stage} | FileCheck %s --implicit-check-not=tile.load_shared
// CHECK: tile.gather_shared

// RUN: %{stage} -DUNIT=16 | FileCheck %s --check-prefix=ALIGNED --implicit-check-not=tile.gather_shared
// ALIGNED: tile.load_shared

// RUN: %exits 1 %{stage} -DTARGET=%%part 2>&1 | FileCheck %s --check-prefix=WRITTEN

!whole = !tile.buffer<vector<64xf32>>
!part = !tile.buffer<vector<16xf32>>

func.func @part(%x: memref<64xf32>, %number: i32) {
  %c0 = arith.constant 0 : i32
  %unit = arith.constant ${UNIT:=8} : i32
  %start = arith.muli %number, %unit : i32
  scf.forall (%i) in (1) {
    %buffer = tile.alloc : !whole
    %first = tile.part %buffer[%c0] : !whole to !part
    %part = tile.part %buffer[%start] : !whole to !part
    %old = vector.load %x[%i] : memref<64xf32>, vector<16xf32>
    // WRITTEN: :[[@LINE+2]]:5: error: {{.*}}whose start is visibly a multiple of
    // WRITTEN: :[[@LINE-3]]:13: note:
    tile.store_shared %old, ${TARGET:=%first} : !part
    %new = tile.load_shared %part : !part
    vector.store %new, %x[%i] : memref<64xf32>, vector<16xf32>
  }
  return
}
