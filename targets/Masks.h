// Masked accesses for back ends that have none.
#pragma once

#include "mlir/IR/Operation.h"

namespace mlir::tile {

/// Puts each masked simt.load and simt.store under an scf.if.
void branchOnMasks(Operation *root);

} // namespace mlir::tile
