// What a kernel would gain if its memrefs were known to be aligned.
#pragma once

#include "pipeline/ir/Target.h"

#include "llvm/ADT/SetVector.h"

namespace mlir::tile {

/// Numbers of a kernel's arguments.
using ArgumentSet = llvm::SmallSetVector<unsigned, 4>;

struct AlignmentGains {
  /// Those whose tiles would reach a product by a faster engine. Empty unless a loop reads one.
  ArgumentSet operands;
  /// Those, and all whose accesses would be wider.
  ArgumentSet all;
};

AlignmentGains findAlignmentGains(func::FuncOp kernel, const Chip &chip);

/// Gives these arguments all the alignment that an access can use.
void promiseAlignment(func::FuncOp kernel, const ArgumentSet &arguments);

} // namespace mlir::tile
