#include "pipeline/analysis/Dependences.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

llvm::SetVector<Value> sourcesOf(ValueRange roots) {
  llvm::SetVector<Value> found(roots.begin(), roots.end());
  for (size_t next = 0; next < found.size(); ++next) {
    Value value = found[next];
    Operation *op =
        isa<OpResult>(value) ? value.getDefiningOp() : value.getParentBlock()->getParentOp();
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      found.insert_range(loop->getOperands().take_front(loop.getNumControlOperands()));
      auto carried = isa<OpResult>(value) ? loop.getTiedLoopRegionIterArg(cast<OpResult>(value))
                                          : cast<BlockArgument>(value);
      if (carried != loop.getInductionVar()) {
        found.insert(loop.getTiedLoopInit(carried)->get());
        found.insert(loop.getTiedLoopYieldedValue(carried)->get());
      }
    } else if (isa<OpResult>(value) || isa<scf::WhileOp>(op)) {
      found.insert_range(op->getOperands());
      for (Region &region : op->getRegions())
        if (!region.empty())
          found.insert_range(region.front().getTerminator()->getOperands());
    }
  }
  return found;
}

} // namespace mlir::tile
