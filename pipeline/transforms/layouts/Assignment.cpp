#include "pipeline/transforms/layouts/Assignment.h"

namespace mlir::tile {

Step &Assignment::add(Step step) {
  Step &added = allSteps.emplace_back(std::move(step));
  for (Value result : added.results)
    makers[result] = &added;
  for (OpOperand *operand : added.operands)
    uses[operand->get()].push_back({&added, operand});
  return added;
}

Step &Assignment::add(Operation *op, Layout layout) {
  Step step{op, std::move(layout)};
  llvm::copy_if(op->getResults(), std::back_inserter(step.results), isTile);
  for (OpOperand &operand : op->getOpOperands())
    if (isTile(operand.get()))
      step.operands.push_back(&operand);
  return add(std::move(step));
}

ArrayRef<Use> Assignment::usesOf(Value tile) const {
  auto found = uses.find(tile);
  return found == uses.end() ? ArrayRef<Use>() : found->second;
}

SmallVector<Request> Assignment::requestsFor(Value tile) const {
  SmallVector<Request> requests;
  for (Use use : usesOf(tile)) {
    Layout layout = needed(use);
    auto *found = llvm::find_if(requests, [&](const Request &one) { return one.layout == layout; });
    (found == requests.end() ? requests.emplace_back(layout) : *found).uses.push_back(use);
  }
  return requests;
}

void Assignment::redirect(Value tile, const Request &request, Value other) {
  for (Use use : request.uses)
    use.operand->set(other);
  llvm::append_range(uses[other], request.uses);
  llvm::erase_if(uses[tile], [&](Use use) { return use.operand->get() != tile; });
}

Layout Assignment::made(const Step &step, const Layout &working) const {
  if (auto reduction = dyn_cast_if_present<ReduceOp>(step.op))
    return reducedLayout(reduction, working, target.chip);
  auto slice = dyn_cast_if_present<SliceOp>(step.op);
  return slice ? slicedLayout(slice, working) : working;
}

Layout Assignment::needed(Use use, const Layout &working) const {
  return use.step->op ? requiredLayout(*use.operand, working, target) : working;
}

} // namespace mlir::tile
