// The conversions that a chip makes of two elements at once.
#pragma once

#include "pipeline/ir/Target.h"

namespace mlir::tile {

bool convertsInPairs(Type from, Type to, const Chip &chip);

/// Whether `op` is such a conversion of a tile. `expand-math` leaves those as they are.
bool isConvertedInPairs(Operation *op, const Chip &chip);

} // namespace mlir::tile
