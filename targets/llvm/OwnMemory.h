#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {

/// Makes shared and constant memory globals, and private memory allocas in `stackSpace`.
void declareOwnMemory(ModuleOp module, unsigned stackSpace);

} // namespace mlir::tile
