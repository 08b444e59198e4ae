// Thread kernels as other tools write them: in gpu.module or gpu.launch, beside host code.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {

/// Makes each thread kernel a public func.func with `tile.threads`, and drops the host's code. This
/// is part of reading a source, since only the parser knows the names that `nameOf` gives.
LogicalResult importThreadKernels(ModuleOp module, function_ref<StringRef(Value)> nameOf);

} // namespace mlir::tile
