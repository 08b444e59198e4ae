// What some families cannot do.
#pragma once

#include "pipeline/ir/Target.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {

/// Printing needs a service on the host, which only NVIDIA's driver gives to a bare object.
inline LogicalResult refusePrints(ModuleOp module) {
  auto refuse = [](gpu::PrintfOp op) -> WalkResult {
    return op.emitError() << targetOf(op)->chip.name
                          << " cannot print; remove this, or run the kernel in tilec-sim";
  };
  return failure(module.walk(refuse).wasInterrupted());
}

} // namespace mlir::tile
