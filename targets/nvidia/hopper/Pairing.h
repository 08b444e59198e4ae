// Makes one cluster of each two neighbours in the grid. One that is left over has a partner that
// repeats its reads, and writes nothing.
#pragma once

#include "pipeline/ir/Tile.h"

namespace mlir::tile::nvidia {

inline GridOp gridOfRole(Region &role) { return *role.getOps<GridOp>().begin(); }

/// The first of the consumers' ops that follows their last use of a channel, or null.
Operation *epilogueOf(RolesOp roles);

/// For roles that have an epilogue. The i1s say whether blocks pair along the second last axis, and
/// whether along the last.
void pairNeighbours(RolesOp roles, ArrayRef<Value> pairsAlong);

/// Has the producer stay until every slot of `channel` has been released, and so until nothing will
/// touch its barriers again.
void awaitAllSlots(RolesOp roles, Value channel);

} // namespace mlir::tile::nvidia
