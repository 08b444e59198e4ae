// Builds a producer's copy of the kernel.
#pragma once

#include "pipeline/analysis/ProducerSlice.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::tile {

using CopyCloner = function_ref<void(OpBuilder &, CopyAsyncOp)>;

/// Clones the slice's part of `block`. `cloneCopy` makes each copy.
void cloneSlice(const ProducerSlice &slice, Block &block, OpBuilder &b, IRMapping &values,
                CopyCloner cloneCopy);

} // namespace mlir::tile
