#pragma once

#include "llvm/IR/Module.h"

namespace mlir::tile::amd {

/// Runs `optimize` so that each buffer instruction's immediate stays where the back end looks for
/// it.
void keepImmediates(llvm::Module &module, llvm::function_ref<void()> optimize);

} // namespace mlir::tile::amd
