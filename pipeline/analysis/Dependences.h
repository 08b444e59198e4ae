// What values depend on.
#pragma once

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tile {

/// `roots`, and every value that flows into them: through operands, through what regions yield,
/// and through a loop's bounds and carried values.
llvm::SetVector<Value> sourcesOf(ValueRange roots);

} // namespace mlir::tile
