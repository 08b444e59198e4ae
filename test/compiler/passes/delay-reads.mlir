// RUN: tilec %s -t vulkan1.2 --stop-after delay-reads | FileCheck %s
// CHECK: tile.load
// CHECK: tile.mma
// CHECK: tile.load
// CHECK: vector.transpose
// CHECK: tile.mma

// The read must see %y as it was before the write.
// RUN: not tilec %s -t vulkan1.2 -DWRITE= -o %t 2>&1 | FileCheck %s --check-prefix=REFUSED

// RUN: not tilec %s -t gfx942 -o %t 2>&1 | FileCheck %s --check-prefix=AMD
// AMD: error: the schedule asks for late = true here, and only SPIR-V targets delay reads
// RUN: not tilec %s -t vulkan1.2 --disable-pass delay-reads -o %t 2>&1 | FileCheck %s --check-prefix=OFF
// OFF: error: the schedule asks for late = true here, and delay-reads is disabled

// A late read does without the ring that a numbered depth would give it.
// RUN: tilec %s -t vulkan1.2 '-DHINT={tile.stages = 2}' --explain -o %t | FileCheck %s --check-prefix=DEEP
// DEEP: stages = 2, ring = false, late = true

// It is chosen where it lets two blocks share an SM, or one fit at all.
// DEFINE: %{attention} = tilec %examples/attention.mlir -t vulkan-nvidia --explain -o %t
// RUN: %{attention} -DD=128 | FileCheck %s --check-prefix=LATE
// RUN: %{attention} -DD=256 | FileCheck %s --check-prefix=LATE
// RUN: %{attention} -DD=64 | FileCheck %s --check-prefix=EARLY
// RUN: %{attention} -DD=128 --disable-pass delay-reads | FileCheck %s --check-prefix=EARLY
// LATE: late = true
// LATE: attention.mlir:61: read: it follows the products before its own
// EARLY: late = false
// EARLY-NOT: delay-reads

!tile = vector<16x16xf32>
!matrix = memref<?x16xf32>
#mk = affine_map<(m, n, k) -> (m, k)>
#nk = affine_map<(m, n, k) -> (n, k)>
#mn = affine_map<(m, n, k) -> (m, n)>
#product = {indexing_maps = [#mk, #nk, #mn], iterator_types = ["parallel", "parallel", "reduction"]}

func.func @chain(%x: !matrix, %y: !matrix, %n: index)
    attributes {tile.schedule = #tile.schedule<reads = [<>, <late = true>]>} {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %pad = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : !tile
  scf.forall (%block) in (1) {
    %total = scf.for %i = %c0 to %n step %c16 iter_args(%sum = %zeros) -> !tile {
      %first = vector.transfer_read %x[%i, %c0], %pad : !matrix, !tile
      // REFUSED: :[[@LINE+1]]:{{.*}} error: the schedule asks for late = true here, and the read would meet {{.*}} a write
      %second = vector.transfer_read %y[%i, %c0], %pad : !matrix, !tile
      ${WRITE:=//} vector.transfer_write %zeros, %y[%i, %c0] : !tile, !matrix
      %square = vector.contract #product %first, %first, %zeros : !tile, !tile into !tile
      %next = vector.contract #product %square, %second, %sum : !tile, !tile into !tile
      scf.yield %next : !tile
    } ${HINT:=}
    vector.transfer_write %total, %x[%c0, %c0] : !tile, !matrix
  }
  return
}
