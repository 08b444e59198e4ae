#pragma once

#include "pipeline/ir/Target.h"

namespace mlir::tile {

/// Whether the file at `path` holds `bytes`. If not, and with `reports`, says how the two differ.
/// `target` is given for an object, which may need disassembling.
bool matchesGolden(const std::string &path, StringRef bytes, const Target *target, bool reports,
                   MLIRContext *context);

} // namespace mlir::tile
