// Ramps: tiles of integers that rise evenly, such as the `row - column` of a causal mask.
//
// A thread's elements of a ramp are its first plus constants. So a comparison takes that first from
// the bound once, and each element then costs one or two comparisons of 32 bits with an immediate.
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
  bool distribute(Operation *op, Distributor &d) const;

private:
  struct Ramp {
    SmallVector<int64_t> weights; ///< What each bit of an element's index adds to it.
    bool mayWrap;                 ///< As a signed number.
  };

  bool distributeComparison(arith::CmpIOp op, unsigned side, Distributor &d) const;

  DenseMap<Value, Ramp> ramps;
  /// For a comparison, the bits of an index that its result does not depend on.
  DenseMap<Operation *, Bits> idleBits;
};

} // namespace mlir::tile
