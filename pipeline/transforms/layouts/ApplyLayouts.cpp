#include "pipeline/ir/Annotations.h"
#include "pipeline/layout/Conversion.h"
#include "pipeline/transforms/layouts/Phases.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// Copies a step for each layout in which that is cheaper than a conversion.
static void recomputeWhereCheaper(Step &step, Assignment &assignment, const Costs &costs) {
  Value tile = step.results[0];
  SmallVector<Request> requests = assignment.requestsFor(tile);
  auto again = llvm::filter_to_vector(requests, [&](const Request &request) {
    return costs.bridge(tile, assignment.made(step), request.layout).recomputes;
  });
  if (!again.empty() && again.size() == requests.size()) {
    step.layout = again[0].layout;
    again.erase(again.begin());
  }
  for (const Request &request : llvm::reverse(again)) {
    Operation *copy = OpBuilder(step.op).clone(*step.op);
    assignment.add(copy, request.layout);
    assignment.redirect(tile, request, copy->getResult(0));
  }
}

/// Where a conversion runs least often: beside its source, and so outside its users' loops, or in a
/// branch that holds them all.
static OpBuilder placeFor(Value tile, const Request &request) {
  OpBuilder b(tile.getContext());
  b.setInsertionPointAfterValue(tile);
  // A pipelined loop's last waits free its buffers, which the conversion's scratch may need.
  auto endsLoop = [&](Operation &op) {
    bool isScalar = isPure(&op) && !op.getNumRegions() && !op.hasTrait<OpTrait::IsTerminator>() &&
                    llvm::none_of(op.getOperands(), isTile);
    return isScalar || isa<AwaitOp>(op);
  };
  if (tile.getDefiningOp<scf::ForOp>())
    b.setInsertionPoint(b.getBlock(),
                        std::find_if_not(b.getInsertionPoint(), b.getBlock()->end(), endsLoop));
  Operation *first = request.uses[0].operand->getOwner();
  while (auto branch = dyn_cast<scf::IfOp>(b.getBlock()->findAncestorOpInBlock(*first))) {
    Region &side = branch->getRegion(branch.getThenRegion().findAncestorOpInRegion(*first) ? 0 : 1);
    if (!llvm::all_of(request.uses, [&](Use use) {
          return side.findAncestorOpInRegion(*use.operand->getOwner());
        }))
      break;
    b.setInsertionPointToStart(&side.front());
  }
  return b;
}

/// A tile that spreads to more registers does so only once the products before its use have
/// started.
static void delayPastProducts(OpBuilder &b, const Request &request) {
  auto isUse = [&](Operation &op) {
    return llvm::any_of(request.uses,
                        [&](Use use) { return op.isAncestor(use.operand->getOwner()); });
  };
  auto use = std::find_if(b.getInsertionPoint(), b.getBlock()->end(), isUse);
  if (use != b.getBlock()->end() &&
      std::any_of(b.getInsertionPoint(), use, [](Operation &op) { return startsProduct(&op); }))
    b.setInsertionPoint(b.getBlock(), use);
}

static void settle(Value tile, const Layout &layout, const Assignment &assignment) {
  setLayout(tile, layout);
  SmallVector<Request> requests = assignment.requestsFor(tile);
  for (const Request &request : llvm::reverse(requests)) {
    if (request.layout == layout)
      continue;
    OpBuilder b = placeFor(tile, request);
    if (planExchange(layout, request.layout, /*canShuffle=*/true) &&
        request.layout.registers().size() > layout.registers().size())
      delayPastProducts(b, request);
    Value converted = ConvertLayoutOp::create(b, tile.getLoc(), tile.getType(), tile, Value());
    setLayout(converted, request.layout);
    for (Use use : request.uses)
      use.operand->set(converted);
  }
}

void applyLayouts(Assignment &assignment, const Costs &costs) {
  // A copy asks for its operands in new layouts, and the steps that make those come later.
  for (size_t number : llvm::seq(assignment.steps().size()))
    if (Step &step = assignment.steps()[number]; step.results.size() == 1)
      recomputeWhereCheaper(step, assignment, costs);
  for (Step &step : assignment.steps())
    for (Value tile : step.results)
      settle(tile, assignment.made(step), assignment);
}

} // namespace mlir::tile
