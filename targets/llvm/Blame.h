// Finds the op behind one of LLVM's errors.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {

/// A thread kernel may ask for an instruction that the chip lacks, which only the back end knows.
/// If `reason` names such an op, this reports an error there.
bool blameAuthor(ModuleOp module, StringRef reason, StringRef chip);

} // namespace mlir::tile
