// How neighbouring iterations of the grid differ, in their reads and in their work.
#pragma once

#include "pipeline/ir/Tile.h"

namespace mlir::tile {

/// The one of the grid's last two axes along which `read` stays the same, if it changes along the
/// other. The second last is 0.
std::optional<unsigned> axisThatShares(AccessOpInterface read, GridOp grid);

/// The sign of the change in the trips of the grid's loops as `point` rises. It is a guess, and may
/// decide only an order.
int64_t trendOfWork(GridOp grid, Value point);

} // namespace mlir::tile
