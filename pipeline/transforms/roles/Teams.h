// Two teams that take alternate iterations of a grid.
#pragma once

#include "pipeline/ir/Tile.h"

namespace mlir::tile {

/// Makes the teams of `role` take turns to receive from its channels, and so at the tensor cores.
void alternateTeams(Region &role);

} // namespace mlir::tile
