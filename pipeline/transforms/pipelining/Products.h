// Products that a loop can leave in flight.
#pragma once

#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// The waits that can move to the next iteration: each covers one product, whose accumulator the
/// loop only carries, and whose operands stay put for that long. Those do that lie in a buffer for
/// which `rotates` holds, or in one that the loop does not write.
SmallVector<MmaWaitOp> findDeferrableWaits(scf::ForOp loop, function_ref<bool(AllocOp)> rotates);

/// If all of the loop's waits can move, makes them one that follows its last product. Else null.
MmaWaitOp joinDeferrableWaits(scf::ForOp loop, function_ref<bool(AllocOp)> rotates);

} // namespace mlir::tile
