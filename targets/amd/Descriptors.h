// A buffer's descriptor is four scalar registers. LLVM builds all four anew from a base that a loop
// moves on, where adding to the first two would do.
#pragma once

#include "llvm/IR/Module.h"

namespace mlir::tile::amd {

/// The size in a descriptor whose accesses need no bounds check, and whose base is therefore a true
/// address whenever one is made.
constexpr int64_t unboundedBytes = 0xFFFFFFFF;

/// Has each loop carry those descriptors whose base it moves on in even steps.
void carryDescriptors(llvm::Module &module);

} // namespace mlir::tile::amd
