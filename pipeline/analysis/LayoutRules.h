// How the layouts of an op's operands follow from its own. Inference makes these rules hold, and
// distribution checks that they do.
#pragma once

#include "pipeline/analysis/Ties.h"
#include "pipeline/ir/Target.h"
#include "pipeline/ir/Tile.h"

namespace mlir::tile {

/// The tile whose layout an op works in, where that is an operand and not its result.
Value leadingOperand(Operation *op);

/// The layout that a tile operand needs, when its op works in `layout`.
Layout requiredLayout(OpOperand &operand, const Layout &layout, const Target &target);

/// That of a tile.mma's scales, whether `instruction` applies them or threads do.
Layout layoutOfScales(OpOperand &scales, const MatrixInstruction &instruction, const Layout &sums);

/// The instruction of a product. Null for other ops, and for unknown names.
const MatrixInstruction *instructionOf(Operation *op, const Target &target);

/// Reports a product that names no instruction of the chip, or one with which the block's warps
/// cannot compute it.
LogicalResult checkInstruction(ProductOpInterface op, BlockShape block, const Target &target);

/// The layout of a slice, for its source's.
Layout slicedLayout(SliceOp op, const Layout &source);

/// The layout of a reduction's result, for its source's.
Layout reducedLayout(ReduceOp op, const Layout &source, const Chip &chip);

/// The bits of the thread's number along which `op` combines elements.
Bits combinedThreads(ReduceOp op, const Layout &source);
/// Those of them along which it would need shared memory.
Bits distantThreads(ReduceOp op, const Layout &source, const Chip &chip);

/// The index bits of a scan's dimension that lead to another warp.
Bits warpsAlongScan(ScanOp op, const Layout &layout);

} // namespace mlir::tile
