#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile::tt {

/// Makes each `tt.func` a `func.func` with one block and the mark `tile.triton`, so that the driver
/// finds its kernels as it does any others.
LogicalResult respellFunctions(ModuleOp module);

} // namespace mlir::tile::tt
