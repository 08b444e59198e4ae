// Loops as counts of trips, in which arithmetic cannot overflow.
#pragma once

#include "pipeline/ir/Builder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// The loop whose own variable `value` is, or null. Upstream's `getForInductionVarOwner` also
/// answers for the values that a loop carries.
scf::ForOp loopCountedBy(Value value);

/// Makes `loop` count in `index` from 0 by 1, and compute its own variable from that.
void countTrips(scf::ForOp loop);

/// Has the rest of a grid's body, from `b` on, run only if `condition` holds.
scf::IfOp guardRest(ImplicitLocOpBuilder b, Value condition);

/// Erases the ops within `root` that do nothing, and that nothing uses.
void eraseDeadOps(Operation *root);

/// Whether `matches` holds of `root`, or of any op within it.
inline bool containsOp(Operation *root, function_ref<bool(Operation *)> matches) {
  return root->walk([&](Operation *op) { return WalkResult(failure(matches(op))); })
      .wasInterrupted();
}

} // namespace mlir::tile
