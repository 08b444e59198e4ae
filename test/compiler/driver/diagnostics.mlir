// RUN: rm -rf %t && split-file --leading-lines %s %t && cd %t && mkdir out
// RUN: %exits 1 tilec syntax.mlir -t sm_80 -o out/x.ptx 2>&1 | FileCheck %s --check-prefix=SYNTAX
// RUN: %exits 1 tilec unsupported.mlir -t sm_80 -o out/x.ptx 2>&1 | FileCheck %s --check-prefix=OP

// RUN: %exits 1 tilec absent.mlir -t sm_80 -o out/x.ptx 2>&1 | FileCheck %s --check-prefix=ABSENT
// ABSENT: absent.mlir: error: cannot read this source: No such file or directory

// RUN: %exits 2 tilec syntax.mlir -t sm_90 -o out/x.ptx 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: tilec: error: unknown target sm_90 (did you mean sm_90a?); the targets are {{.*}}gfx942

// RUN: %exits 2 tilec unsupported.mlir -o out/x.ptx 2>&1 | FileCheck %s --check-prefix=NO-TARGET
// NO-TARGET: tilec: error: no target; pass -t

// RUN: %exits 2 tilec --fast 2>&1 | FileCheck %s --check-prefix=OPTION
// OPTION: tilec: error: {{.*}}--fast; --help lists the options

// RUN: ls -A out | count 0

//--- syntax.mlir
func.func @syntax(%x: f32) {
  // SYNTAX: syntax.mlir:[[@LINE+3]]:31: error: expected ':'
  // SYNTAX-NEXT: %y = arith.addf %x, ${X:=%x} f32
  // SYNTAX-NEXT: ^
  %y = arith.addf %x, ${X:=%x} f32
  return
}

//--- unsupported.mlir
func.func private @show() {
  // OP: unsupported.mlir:[[@LINE+1]]:9: error: gpu.thread_id is not supported in a tile kernel
  %id = gpu.thread_id x
  vector.print %id : index
  return
}

func.func @unsupported() {
  scf.forall (%i) in (4) {
    // OP: unsupported.mlir:[[@LINE+1]]:5: note:
    func.call @show() : () -> ()
  }
  return
}
