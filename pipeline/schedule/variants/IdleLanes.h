#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

/// A kernel may keep its reads inside an array by a remainder, `rows % m`, and mask only its write.
/// Where the lanes that wrap can reach no write, this masks their reads in place of the remainder,
/// which leaves a box. Gives whether it has changed anything.
bool maskIdleLanes(func::FuncOp kernel);

} // namespace mlir::tile
