#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

/// Makes two loops of each that starts and ends its work by a counter that wraps, and gives whether
/// it found one. The kernel is then right only for launches in which that period is positive.
bool nestFlatLoops(func::FuncOp kernel);

} // namespace mlir::tile
