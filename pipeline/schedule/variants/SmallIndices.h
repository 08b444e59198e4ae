#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

/// Makes the kernel right only for launches in which the 32-bit arithmetic of its addresses and
/// masks cannot wrap, and marks that arithmetic so. What depends on memory stays as it is.
void assumeSmallIndices(func::FuncOp kernel);

} // namespace mlir::tile
