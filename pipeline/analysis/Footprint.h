// The shared memory that a buffer or a queue takes.
#pragma once

#include "pipeline/ir/Target.h"
#include "pipeline/ir/Tile.h"

namespace mlir::tile {

/// The tensor engine signals each slot of a queue through a barrier object of this size. Consumers
/// release it through another.
constexpr int64_t queueSlotBytes = 8;

inline int64_t footprintOf(Type type) {
  if (auto queue = dyn_cast<QueueType>(type))
    return queue.getEngine() == Engine::Tensor
               ? queue.getSlots() * queueSlotBytes * (queue.getBlocks() ? 2 : 1)
               : 0;
  return cast<BufferType>(type).getSlots() * cast<BufferType>(type).getSlotBytes();
}

/// Where `allocate-shared` put a tile.alloc or a tile.queue.
inline std::optional<int64_t> byteOffsetOf(Operation *op) {
  return isa<AllocOp>(op) ? cast<AllocOp>(op).getByteOffset() : cast<QueueOp>(op).getByteOffset();
}

/// The most that a conversion takes in a kernel that did not fit otherwise.
inline int64_t frugalScratchBytes(const Chip &chip) { return chip.sharedBytes / 16; }

} // namespace mlir::tile
