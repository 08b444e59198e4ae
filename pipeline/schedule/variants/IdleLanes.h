#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

/// A kernel may keep its reads inside an array by `rows % m` or `where(rows < m, rows, 0)`, and
/// mask only its write. Where the lanes past the end can reach no write, this masks their reads
/// instead, which leaves a box. Gives whether it has changed anything.
bool maskIdleLanes(func::FuncOp kernel);

} // namespace mlir::tile
