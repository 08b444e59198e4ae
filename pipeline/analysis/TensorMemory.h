// How much tensor memory a kernel's products will take.
#pragma once

#include "pipeline/ir/Target.h"

namespace mlir::tile {

/// Tensor memory is handed out in this many columns at a time.
constexpr int64_t tensorColumnUnit = 32;

/// The grid is no such loop. An op that is in none stands for itself.
Operation *outermostLoopOf(Operation *inner);

/// The most columns that the products of any one nest of loops take.
class ColumnDemand {
public:
  /// Products come in program order.
  void add(ProductOpInterface product, const MatrixInstruction &instruction);

  /// If each product is waited for before the next one starts.
  int64_t inTurn() const { return mostInTurn; }
  /// If they may all be in flight together.
  int64_t atOnce() const { return mostAtOnce; }

private:
  Operation *nest = nullptr;
  int64_t carried = 0, largest = 0, passing = 0; ///< In that nest.
  int64_t mostInTurn = 0, mostAtOnce = 0;
};

} // namespace mlir::tile
