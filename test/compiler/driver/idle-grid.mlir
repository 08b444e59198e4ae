// A kernel whose grid does nothing is still an entry point, with its arguments and preconditions.
// RUN: %in-empty-folder
// RUN: tilec %s -t sm_80 -o a.ptx && FileCheck %s < a.json
// RUN: grep -F '.entry idle(' a.ptx
// RUN: tilec %s -t gfx942 -o b.hsaco && FileCheck %s < b.json
// RUN: llvm-readelf --notes b.hsaco | grep -F idle.kd
// RUN: tilec %s -t vulkan1.2 -o c.spv && FileCheck %s < c.json
// RUN: spirv-val --target-env vulkan1.2 c.spv
// CHECK-DAG: "name": "idle"
// CHECK-DAG: "name": "n"
// CHECK-DAG: "message": "not wanted"

// RUN: tilec-sim %s -t sm_90a n=3 wanted=1
// RUN: %exits 1 tilec-sim %s -t sm_90a n=3 wanted=0 2>&1 | FileCheck %s --check-prefix=REFUSED
// REFUSED: refuses these arguments: not wanted

func.func @idle(%n: index, %wanted: i1) {
  cf.assert %wanted, "not wanted"
  scf.forall (%i) in (%n) {}
  return
}
