// Which accesses to global memory may come before another, in one iteration of the grid.
#pragma once

#include "pipeline/ir/Tile.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::tile {

/// Summarizes a kernel's accesses by their memref arguments, so that no question walks the kernel.
/// It knows only the accesses that the kernel had when it was made.
class AccessOrder {
public:
  explicit AccessOrder(Operation *kernel);

  /// Whether a write that may overlap `access` may run before it.
  bool mayFollowWrite(Operation *access) const { return followed.lookup(access) & Writes; }
  /// Likewise for a read or a write that is not the tensor engine's.
  bool mayFollowThreads(Operation *access) const { return followed.lookup(access) & ByThreads; }
  /// Whether another write may overlap `write`, or a read that may come later.
  bool mayBeDisturbed(AccessOpInterface write) const;

private:
  enum Kind : unsigned { Writes = 1, ByThreads = 2 };
  /// The kinds of access that have been made to each argument.
  using History = llvm::SmallMapVector<Value, unsigned, 4>;
  struct Uses {
    unsigned accesses = 0, writes = 0, lastPosition = 0;
  };

  static void record(AccessOpInterface access, History &history);
  void visit(Operation *op, History &history);

  DenseMap<Operation *, unsigned> followed, positions;
  llvm::SmallMapVector<Value, Uses, 4> uses;
};

} // namespace mlir::tile
