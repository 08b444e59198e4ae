// Comparisons of a ramp with a bound, such as a causal mask's `columns <= last`.
//
// A thread's elements of a ramp are its first plus constants. So it takes that first from the bound
// once, and each element then costs one comparison of 32 bits with an immediate.
#pragma once

#include "pipeline/analysis/Polynomial.h"
#include "pipeline/ir/Tile.h"

namespace mlir::tile {

class Distributor;

class Ramps {
public:
  /// Surveys the operands of the kernel's comparisons.
  explicit Ramps(Operation *kernel);

  /// Gives whether it has distributed `op`, which it does where that saves instructions.
  bool distribute(arith::CmpIOp op, Distributor &d) const;

private:
  /// For each ramp, what each bit of an element's index adds to it.
  DenseMap<Value, SmallVector<int64_t>> weights;
};

/// Distributes `op` as one comparison for each element, if both its operands are upper bounds on
/// the same ramp. Gives whether they are.
bool mergeUpperBounds(arith::AndIOp op, Distributor &d);

} // namespace mlir::tile
