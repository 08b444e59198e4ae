#include "pipeline/analysis/Order.h"

#include "pipeline/ir/Annotations.h"

namespace mlir::tile {

bool mayFollow(AccessOpInterface access, function_ref<bool(AccessOpInterface)> matters) {
  auto holdsOne = [&](Operation *scope) {
    auto check = [&](AccessOpInterface other) {
      return WalkResult(failure(
          matters(other) && mayOverlap(viewOf(other).getArgument(), viewOf(access).getArgument())));
    };
    return scope->walk(check).wasInterrupted();
  };
  for (Operation *op = access; !isa<func::FuncOp>(op); op = op->getParentOp()) {
    if (isa<LoopLikeOpInterface>(op) && !op->hasAttr(attr::independent) && holdsOne(op))
      return true;
    for (Operation *earlier = op->getPrevNode(); earlier; earlier = earlier->getPrevNode())
      if (holdsOne(earlier))
        return true;
  }
  return false;
}

} // namespace mlir::tile
