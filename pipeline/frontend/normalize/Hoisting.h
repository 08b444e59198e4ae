// Moves arithmetic up, to where a rewrite needs its result.
#pragma once

#include "mlir/IR/Operation.h"

namespace mlir::tile {

/// Makes `values` available before `anchor`, if they are, or if a few ops without effects compute
/// them from values that are. Those ops may stand inside `anchor`, or after it in its block.
LogicalResult hoistBefore(ValueRange values, Operation *anchor);

} // namespace mlir::tile
