// The values that control flow passes on without looking at them.
#pragma once

#include "mlir/IR/Operation.h"

namespace mlir::tile {

/// Values that are one and the same thing: what a loop carries, or what branches give.
struct Tie {
  SmallVector<Value, 2> values;
  SmallVector<OpOperand *, 2> sources;
};

SmallVector<Tie> allTiesOf(Operation *op);
/// Those of tiles.
SmallVector<Tie> tiesOf(Operation *op);
/// The values of the tie whose source is this use of a tile, if any is.
SmallVector<Value, 2> passedOnAs(OpOperand &use);

} // namespace mlir::tile
