// Loads straight to LDS: a buffer load whose 64 runs land side by side, and pass no register.
#pragma once

#include "pipeline/ir/Tile.h"
#include "pipeline/lowering/distribute/Distributor.h"

namespace mlir::tile::amd {

/// The rules for a queue of threads and its copies. Gives nothing for any other op.
std::optional<LogicalResult> distributeCopies(Operation *op, Distributor &d);

/// Replaces each simt.copy that has not become a buffer instruction with a load and a store.
void copyThroughRegisters(ModuleOp module, unsigned waveSize);

} // namespace mlir::tile::amd
