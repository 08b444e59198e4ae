// AMD's own instructions, in per-thread code.
#pragma once

#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Tile.h"
#include "targets/amd/Chips.h"

namespace mlir::tile::amd {

/// Replaces a simt.load, simt.store or simt.copy with a buffer instruction.
void accessBuffer(Operation *access, const NearAddress &address, const BufferFormat &format);

/// The `word` of the lane whose number differs by `bit`, or null where that takes an address.
Value swapLanes(ArithBuilder &b, Value word, unsigned bit);

/// Reads a buffer with ds_read_b64_tr_b16, if its layout is what that gives.
bool loadTransposed(LoadSharedOp op, Distributor &d);

/// Adds, subtracts or multiplies two f32 at a time, if `op` does that to the sums of a product.
bool computeInPairs(Operation *op, Distributor &d);

} // namespace mlir::tile::amd
