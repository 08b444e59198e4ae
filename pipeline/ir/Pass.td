#ifndef TILEC_PASS_TD
#define TILEC_PASS_TD

include "mlir/Pass/PassBase.td"

class KernelPass<string name> : Pass<name, "func::FuncOp"> {
  let dependentDialects = ["TileDialect", "gpu::GPUDialect", "math::MathDialect",
                           "memref::MemRefDialect", "scf::SCFDialect", "simt::SimtDialect",
                           "vector::VectorDialect"];
}

// One that passes over thread kernels.
class TileKernelPass<string name> : KernelPass<name> {
  let baseClass = "TileKernelPass";
}

#endif
