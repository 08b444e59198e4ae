// The instructions for which LLVM has no intrinsic. They stay typed ops until code is generated, so
// that the simulator can run them.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tile::nvidia {

/// Replaces each op for which `matches` holds, by `patterns`.
LogicalResult replaceAll(ModuleOp module, function_ref<bool(Operation *)> matches,
                         RewritePatternSet patterns);

/// Replaces each such op of the NVVM dialect with its PTX.
LogicalResult printAsInlinePtx(ModuleOp module);

} // namespace mlir::tile::nvidia
