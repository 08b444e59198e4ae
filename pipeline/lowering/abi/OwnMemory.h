// The addresses of a kernel's own memory.
#pragma once

#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

/// Replaces the pointers to each `tile.memory`. Shared memory whose length the launcher gives
/// follows all that is static, and the launcher is made to check that it fits. Gives all the shared
/// memory's bytes, or null if those are static.
FailureOr<Value> placeOwnMemory(func::FuncOp kernel);

} // namespace mlir::tile
