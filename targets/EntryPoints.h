#pragma once

#include "pipeline/ir/Target.h"

namespace mlir::tile {

/// Each kernel, followed by its variants.
inline std::vector<runtime::Kernel *> entryPointsOf(MutableArrayRef<runtime::Kernel> kernels) {
  std::vector<runtime::Kernel *> entries;
  for (runtime::Kernel &kernel : kernels) {
    entries.push_back(&kernel);
    llvm::append_range(entries, llvm::make_pointer_range(kernel.variants));
  }
  return entries;
}

} // namespace mlir::tile
