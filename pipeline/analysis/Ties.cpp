#include "pipeline/analysis/Ties.h"

#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

SmallVector<Tie> allTiesOf(Operation *op) {
  SmallVector<Tie> ties;
  auto passed = [&](unsigned region, unsigned number) {
    return &op->getRegion(region).front().getTerminator()->getOpOperand(number);
  };
  for (OpResult result : op->getResults()) {
    unsigned number = result.getResultNumber();
    if (auto loop = dyn_cast<scf::ForOp>(op))
      ties.push_back({{result, loop.getRegionIterArg(number)},
                      {loop.getTiedLoopInit(result), passed(0, number)}});
    else if (auto loop = dyn_cast<scf::WhileOp>(op))
      ties.push_back({{result, loop.getAfterArguments()[number]}, {passed(0, number + 1)}});
    else if (isa<scf::IfOp>(op))
      ties.push_back({{result}, {passed(0, number), passed(1, number)}});
    else if (isa<scf::ExecuteRegionOp>(op))
      ties.push_back({{result}, {passed(0, number)}});
    else if (isa<MmaWaitOp>(op))
      ties.push_back({{result}, {&op->getOpOperand(number)}});
    else if (isa<arith::SelectOp>(op) && !isTile(result))
      ties.push_back({{result}, {&op->getOpOperand(1), &op->getOpOperand(2)}});
  }
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    for (auto [number, argument] : llvm::enumerate(loop.getBeforeArguments()))
      ties.push_back({{argument}, {&op->getOpOperand(number), passed(1, number)}});
  return ties;
}

SmallVector<Tie> tiesOf(Operation *op) {
  SmallVector<Tie> ties = allTiesOf(op);
  llvm::erase_if(ties, [](const Tie &tie) { return !isTile(tie.values[0]); });
  return ties;
}

SmallVector<Value, 2> passedOnAs(OpOperand &use) {
  Operation *user = use.getOwner();
  for (const Tie &tie :
       tiesOf(user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user))
    if (llvm::is_contained(tie.sources, &use))
      return tie.values;
  return {};
}

} // namespace mlir::tile
