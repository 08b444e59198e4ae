// DEFINE: %{expose} = tilec %s --stop-after expose-scratch

// RUN: %{expose} -t sm_80 -DWARPS=4 | FileCheck %s --check-prefix=SCRATCH
// SCRATCH: %[[PARTS:.*]] = tile.reduce partial <add>
// SCRATCH: %[[BUFFER:.*]] = tile.alloc
// SCRATCH: %[[ALL:.*]] = tile.convert_layout %[[PARTS]] via %[[BUFFER]]
// SCRATCH: tile.reduce <add> %[[ALL]]

// One warp needs only shuffles.
// RUN: %{expose} -t sm_80 -DWARPS=1 | FileCheck %s --implicit-check-not=tile.alloc
// CHECK: tile.reduce <add>

func.func @sum(%x: memref<?xf32>, %y: memref<?xf32>) attributes {tile.warps = ${WARPS}} {
  %pad = arith.constant 0.0 : f32
  scf.forall (%i) in (1) {
    %v = vector.transfer_read %x[%i], %pad : memref<?xf32>, vector<512xf32>
    %sum = vector.reduction <add>, %v : vector<512xf32> into f32
    memref.store %sum, %y[%i] : memref<?xf32>
  }
  return
}
