// The part of a kernel that a producer needs in order to start some of its reads.
#pragma once

#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Tile.h"

namespace mlir::tile {

class ProducerSlice {
public:
  /// Adds `read`, with its address and the control flow around it, unless a producer running ahead
  /// of the others could not compute those. For TMA, one thread must be able to.
  Obstacle add(AccessOpInterface read, Engine engine);

  /// Likewise for any op, of which the values `roots` must be at hand.
  Obstacle add(Operation *op, SmallVector<Value> roots, Engine engine);

  bool needs(Value value) const { return needed.contains(value); }

  /// Whether `op` is one of those that were added, or holds one.
  bool surrounds(Operation *op) const { return around.contains(op); }

private:
  Obstacle whyUnavailable(Value source, Engine engine);
  bool mayBeWritten(LoadOp load);

  DenseMap<Value, bool> written; ///< For each memref argument.
  DenseSet<Value> needed;
  DenseSet<Operation *> around;
};

} // namespace mlir::tile
