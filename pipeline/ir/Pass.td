#ifndef TILEC_PASS_TD
#define TILEC_PASS_TD

include "mlir/Pass/PassBase.td"

class KernelPass<string name> : Pass<name, "func::FuncOp"> {
  let dependentDialects = ["TileDialect", "gpu::GPUDialect", "math::MathDialect",
                           "memref::MemRefDialect", "scf::SCFDialect", "simt::SimtDialect",
                           "vector::VectorDialect"];
}

// One that carries out a schedule, and so has nothing to do where the author manages the threads.
class TileKernelPass<string name> : KernelPass<name> {
  let baseClass = "TileKernelPass";
}

class ThreadKernelPass<string name> : KernelPass<name> {
  let baseClass = "ThreadKernelPass";
}

#endif
