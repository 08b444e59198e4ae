// What the passes that put sums in tensor memory share.
#pragma once

#include "pipeline/ir/Builder.h"
#include "targets/nvidia/blackwell/Blackwell.h"

namespace mlir::tile::nvidia {

/// The cells for the sums of `instruction`, or for its leading operand.
blackwell::CellsType cellsFor(Value matrix, const MatrixInstruction &instruction);

/// The layout in which threads load and store its sums.
Layout layoutOfSums(MmaAsyncOp product);

/// They come from the kernel's `blackwell.memory`, which is made if there is none.
Value allocateCells(ArithBuilder &b, blackwell::CellsType type);

/// The sums in `cells`, if they are `filled`.
Value loadSums(ArithBuilder &b, Value cells, const Layout &layout, Value filled, Value otherwise);

} // namespace mlir::tile::nvidia
