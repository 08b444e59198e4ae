#include "pipeline/frontend/normalize/Hoisting.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tile {

/// Keeps the time linear. No mask or count has this many.
constexpr unsigned maxHoistedOps = 128;

LogicalResult hoistBefore(ValueRange values, Operation *anchor) {
  llvm::SetVector<Operation *> moved;
  unsigned visits = 0;
  auto collect = [&](auto &self, Value value) -> bool {
    Operation *op = value.getDefiningOp();
    if (!op)
      return !anchor->isAncestor(value.getParentBlock()->getParentOp());
    Operation *beside = anchor->getBlock()->findAncestorOpInBlock(*op);
    if (!beside || beside->isBeforeInBlock(anchor) || moved.contains(op))
      return true;
    return op != anchor && ++visits <= maxHoistedOps && !op->getNumRegions() &&
           isMemoryEffectFree(op) &&
           llvm::all_of(op->getOperands(), [&](Value x) { return self(self, x); }) &&
           moved.insert(op);
  };
  if (!llvm::all_of(values, [&](Value x) { return collect(collect, x); }))
    return failure();
  for (Operation *op : moved)
    op->moveBefore(anchor);
  return success();
}

} // namespace mlir::tile
