// A kernel's launch metadata, kept in the IR so that printed IR still has it.
#pragma once

#include "pipeline/ir/Target.h"

namespace mlir::tile {

void recordMetadata(ModuleOp module, const runtime::Kernel &metadata);

/// What `lower-abi` recorded for the module's kernels, in their order.
FailureOr<std::vector<runtime::Kernel>> recordedMetadata(ModuleOp module);

} // namespace mlir::tile
