// DEFINE: %{expand} = tilec %s -t sm_80 --stop-after check-source

// RUN: %{expand} -DBM=6 | FileCheck %s -D#BM=6 -D#BN=4
// RUN: %{expand} -DBM=6 -D BN=10 | FileCheck %s -D#BM=6 -D#BN=10
// CHECK: memref<[[#BM]]x[[#BN]]xf32>
// CHECK: arith.constant [[#div(mul(BM,BN),2) + 1]] : index
// CHECK: arith.constant -2 : i32
// CHECK: "at most [[#BN]] columns"

// RUN: %{expand} -DBM=6 -DBK=1 2>&1 >/dev/null | FileCheck %s --check-prefix=UNUSED
// UNUSED: warning: -DBK is not used; this source has no ${BK}

// RUN: %exits 2 %{expand} -DBM 2>&1 | FileCheck %s --check-prefix=FORM
// FORM: tilec: error: -DBM is not of the form -DNAME=VALUE

// RUN: %exits 1 %{expand} 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: %exits 1 %{expand} -DBM=six 2>&1 | FileCheck %s --check-prefix=WORD
// RUN: %exits 1 %{expand} -DBM=6 -DPARTS=0 2>&1 | FileCheck %s --check-prefix=ZERO
// RUN: %exits 1 %{expand} -DBM=123456789 -DT=f33 2>&1 | FileCheck %s --check-prefix=COLUMN

// A comment is not expanded: ${NOTHING}.
// MISSING: templates.mlir:[[@LINE+2]]:31: error: BM has no value; pass -DBM=VALUE
// COLUMN: templates.mlir:[[@LINE+1]]:44: error:
func.func @sizes(%x: memref<${BM}x${BN:=4}x${T:=f32}>, %fits: i1) {
  %parts = arith.constant ${PARTS:=2} : index
  // WORD: templates.mlir:[[@LINE+2]]:28: error: BM is "six", and arithmetic needs a whole number
  // ZERO: templates.mlir:[[@LINE+1]]:34: error: this divides by zero
  %half = arith.constant ${BM*BN/PARTS + 1} : index
  %rounded_down = arith.constant ${-(1 + 2) / 2} : i32
  cf.assert %fits, "at most ${BN} columns"
  scf.forall (%i) in (%half) {}
  return
}
