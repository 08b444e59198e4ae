// The limit on a kernel's code for one thread.
#pragma once

#include "pipeline/ir/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

/// Every op is repeated for each register, and LLVM's time and memory follow the total. `growth`,
/// if given, says how many ops each will have become by then.
LogicalResult checkUnrolledSize(func::FuncOp kernel, BlockShape block,
                                function_ref<int64_t(Operation *)> growth = nullptr);

} // namespace mlir::tile
