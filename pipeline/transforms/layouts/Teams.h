// A *team* is the threads that share some tiles: a role's, or outside any role the block's. Layouts
// are inferred for one team at a time.
#pragma once

#include "pipeline/ir/Tile.h"

namespace mlir::tile {

/// Walks the ops in `body`, leaving out the roles within it.
template <WalkOrder order = WalkOrder::PostOrder>
void walkTeam(Region &body, function_ref<void(Operation *)> visit) {
  for (Operation &op : body.getOps()) {
    if (order == WalkOrder::PreOrder)
      visit(&op);
    if (!isa<RolesOp>(op))
      for (Region &nested : op.getRegions())
        walkTeam<order>(nested, visit);
    if (order == WalkOrder::PostOrder)
      visit(&op);
  }
}

} // namespace mlir::tile
