// The loops whose trips several blocks can share, because all that they do is to add up products.
#pragma once

#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Target.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// A launch gives each block at least this many trips, so that they outweigh the adding up.
constexpr int64_t leastTripsOfShare = 8;

/// The first loop of the grid's own body that carries nothing but the accumulators of products, of
/// 32 bits or more. Null if there is none.
scf::ForOp findSum(GridOp grid);

/// What keeps the blocks of a cluster from sharing the trips of a loop that `findSum` gave.
Obstacle whyNotSplit(scf::ForOp sum, const Chip &chip);

/// The ops of the grid that the loop's bounds depend on, in program order. Nothing if a launcher
/// could not evaluate those bounds for a given point of the grid.
std::optional<SmallVector<Operation *>> sliceOfBounds(scf::ForOp sum);

/// The shared memory in which a block leaves its part of the loop's results.
Footprint footprintOfParts(scf::ForOp sum);

} // namespace mlir::tile
