// The first trips of a counting loop, in all of which some conditions hold.
#pragma once

#include "pipeline/analysis/Integers.h"
#include "pipeline/ir/Builder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

class Prefix {
public:
  /// The loop counts from 0 by 1.
  explicit Prefix(scf::ForOp loop) : loop(loop) {}

  /// Shortens the prefix to where `x + gap <= y` holds of every element. Gives false, and does
  /// nothing, if that cannot be told before the loop, or is likelier to hold of its last trips.
  bool keepOrdered(Value x, int64_t gap, Value y, bool isUnsigned = false);

  /// Whether the last condition that was kept ends the prefix, as against only emptying it.
  bool endedByLast = false;

  /// The number of trips, computed before the loop.
  Value build(ArithBuilder &b) const;

private:
  bool reduce(Affine sum, IntegerAnalysis &analysis, SmallVectorImpl<Affine> &into);

  mutable scf::ForOp loop;
  SmallVector<Affine, 0> sums; ///< Each is at most 0. Their terms are the counter, and invariants.
};

} // namespace mlir::tile
