#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

/// What `inline-helpers` does, for these kernels alone. It leaves the helpers in the module.
LogicalResult inlineHelpersOf(ArrayRef<func::FuncOp> kernels);

} // namespace mlir::tile
