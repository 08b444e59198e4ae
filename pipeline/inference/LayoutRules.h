// How the layouts of an op's operands follow from its own. Inference makes these rules hold, and
// distribution checks that they do.
#pragma once

#include "pipeline/Target.h"
#include "pipeline/dialect/Tile.h"

namespace mlir::tile {

/// Tiles that are one and the same registers: what a loop carries, or what branches give.
struct Tie {
  SmallVector<Value, 2> values;
  SmallVector<OpOperand *, 2> sources;
};

/// The ties of an op that passes tiles on without looking at them.
SmallVector<Tie> tiesOf(Operation *op);

/// The tile whose layout an op works in, where that is an operand and not its result.
Value leadingOperand(Operation *op);

/// The layout that a tile operand needs, when its op works in `layout`.
Layout requiredLayout(OpOperand &operand, const Layout &layout, const Target &target);

/// The instruction of a tile.mma or tile.mma_async. Null for other ops, and for unknown names.
const MatrixInstruction *instructionOf(Operation *op, const Target &target);

/// The layout of a reduction's result, for its source's.
Layout reducedLayout(ReduceOp op, const Layout &source, const Chip &chip);

/// The bits of the thread's number along which `op` would need shared memory.
Bits distantThreads(ReduceOp op, const Layout &source, const Chip &chip);

} // namespace mlir::tile
