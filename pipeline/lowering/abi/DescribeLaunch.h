// Reads off the IR all that the launcher computes, while it still speaks of the arguments.
#pragma once

#include "pipeline/ir/Target.h"
#include "pipeline/ir/Tile.h"

namespace mlir::tile {

/// Each op that needs a tensor map, and the parameter that would pass it.
using TensorMaps = SmallVector<std::pair<TensorMapOp, runtime::Parameter>, 0>;

/// Fills in the arguments, the preconditions, the grid and the shared memory.
FailureOr<TensorMaps> describeLaunch(func::FuncOp kernel, runtime::Kernel &metadata);

} // namespace mlir::tile
