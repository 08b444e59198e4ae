// What becomes of each of upstream's ops in a tile kernel.
#pragma once

#include "mlir/IR/MLIRContext.h"

namespace mlir::tile {

/// What to write in place of an op that is refused.
StringRef remedyFor(StringRef op);

/// docs/ops.md: every op of the source language's dialects, as fast, general or refused.
void printSupportedOps(MLIRContext &context, raw_ostream &stream);

} // namespace mlir::tile
