// Reads a source: its bytes, its template, its syntax.
#pragma once

#include "driver/Diagnostics.h"
#include "driver/Template.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {

/// The module in `path` (`-` is standard input), or null after a diagnostic. Its locations are
/// those of the text as written, and it records the arguments' names and the template's values.
OwningOpRef<ModuleOp> readSource(MLIRContext &context, Diagnostics &diagnostics,
                                 const std::string &path, const Defines &defines);

} // namespace mlir::tile
