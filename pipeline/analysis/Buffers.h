// Which shared memory a buffer may stand for.
#pragma once

#include "pipeline/ir/Tile.h"

namespace mlir::tile {

inline bool isBuffer(Value value) { return isa<BufferType>(value.getType()); }
inline bool isBufferView(Operation *op) {
  return isa_and_present<SlotOp, PartOp, TransposedOp>(op);
}

/// The buffers that `buffer` is made from directly: by a view, a loop or a branch.
SmallVector<Value> originsOf(Value buffer);
/// The allocations that it may lie in.
SmallVector<AllocOp> allocationsOf(Value buffer);
/// The buffer of which it is a part or a transpose, or itself.
Value wholeOf(Value buffer);
/// The ops that read or write an allocation, through any buffer that may lie in it.
SmallVector<Operation *> accessesOf(AllocOp alloc);

} // namespace mlir::tile
