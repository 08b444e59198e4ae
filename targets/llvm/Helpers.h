#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {

/// Makes each `no_inline` helper's body a private function again, whose arguments are the values
/// that it uses. Bodies of one kernel that have come out the same share a function.
void outlineHelpers(ModuleOp module);

} // namespace mlir::tile
