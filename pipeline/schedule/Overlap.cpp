// Which loops run their arithmetic, such as a softmax, under a product of the iteration before.
#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/analysis/Operands.h"
#include "pipeline/schedule/Choices.h"
#include "pipeline/schedule/CostModel.h"

namespace mlir::tile {

/// Whether `second` adds to a tile that the loop carries, and that feeds nothing else.
static bool onlyAccumulates(MmaOp first, MmaOp second, scf::ForOp loop) {
  if (!second->hasOneUse() || *second->user_begin() != loop.getBody()->getTerminator())
    return false;
  unsigned carried = second->use_begin()->getOperandNumber();
  llvm::SetVector<Value> reached;
  reached.insert(loop.getRegionIterArg(carried));
  for (size_t next = 0; next < reached.size(); ++next)
    for (OpOperand &use : reached[next].getUses()) {
      Operation *user = use.getOwner();
      if (user == first || (isa<scf::YieldOp>(user) && use.getOperandNumber() != carried))
        return false;
      reached.insert_range(user->getResults());
    }
  return true;
}

/// Whether the loop is all arithmetic, on tiles that the producer brings or threads load at once.
static bool isStraight(scf::ForOp loop, const Plan &plan) {
  DenseSet<Value> received;
  for (auto [site, read] : llvm::zip(plan.sites->reads, plan.reads))
    if (site.loop == loop && read.byProducer && !site.ownBuffer)
      received.insert(site.op->getResult(0));
    else if (site.loop == loop && (read.stages > 1 || read.route != Route::Registers))
      return false;
  auto isPlain = [&](Operation &op) {
    const auto *staged =
        op.getNumResults() ? plan.staging->find(op.getResult(0)) : plan.staging->end();
    if (staged != plan.staging->end())
      return received.contains(staged->first) && !staged->second.hasOtherUses &&
             !staged->second.isIngredient && !staged->second.isRounded;
    return !op.getNumRegions() && !isa<TakeOp>(op) &&
           (isMemoryEffectFree(&op) || isa<LoadOp, CheckIndicesOp>(op));
  };
  return llvm::all_of(loop.getOps(), isPlain) &&
         llvm::none_of(loop.getRegionIterArgs(),
                       [&](Value x) { return plan.staging->contains(x); });
}

static bool isChained(MmaOp first, MmaOp second, scf::ForOp loop, const Plan &plan) {
  // The second keeps its right operand's slot for one more iteration, and so must not share it.
  Value right = Operand(second, Side::Right).stored;
  return !Operand(second, Side::Left).isLoaded() && right.getParentBlock() == loop.getBody() &&
         right != Operand(first, Side::Left).stored &&
         right != Operand(first, Side::Right).stored && onlyAccumulates(first, second, loop) &&
         isStraight(loop, plan);
}

/// Two warpgroups fall into alternation by themselves, which is 2% faster, if their loops are of
/// one length and do under 3.5 instructions for each score. Otherwise turns gain 5 to 20%.
static bool gainsByTurns(scf::ForOp loop, Operation *first) {
  int64_t elements =
      llvm::sum_of(llvm::map_range(llvm::make_pointer_range(loop.getOps()), arithmeticOf));
  return !isKnownAtLaunch(loop.getLowerBound()) || !isKnownAtLaunch(loop.getUpperBound()) ||
         2 * elements >= 7 * shapeOf(first->getResult(0)).elements();
}

bool chooseOverlaps(Plan &plan, const Constraints &constraints) {
  constexpr StringLiteral missed = "the two products run one after the other";
  if (!plan.hasProducer() || plan.tensorColumns.atOnce() > plan.sites->chip().tensorColumns)
    return false;
  auto isByGroups = [&](size_t number) {
    ProductOpInterface op = plan.sites->products[number];
    return !op.getInstructionAttr() &&
           plan.products[number].instruction->issuer == Issuer::Warpgroup &&
           !plan.products[number].instruction->isInterleaved;
  };
  for (size_t number = 1; number < plan.products.size(); ++number) {
    Operation *first = plan.sites->products[number - 1], *second = plan.sites->products[number];
    auto loop = dyn_cast<scf::ForOp>(second->getParentOp());
    ProductAttr wanted = constraints.product(number);
    if (!loop || first->getParentOp() != loop || !isByGroups(number - 1) || !isByGroups(number) ||
        !llvm::hasNItems(loop.getOps<ProductOpInterface>(), 2) || isOff(wanted.getOverlap()))
      continue;
    if (!isChained(cast<MmaOp>(first), cast<MmaOp>(second), loop, plan)) {
      if (!Operand(cast<MmaOp>(second), Side::Left).isLoaded())
        plan.misses.push_back(
            {loop,
             missed.str(),
             {RemarkId::UnchainedProducts,
              "let the second take a tile of its own from the producer, and add to a carried tile "
              "that nothing else uses; keep writes, branches and the threads' own prefetches out "
              "of the loop"}});
      continue;
    }
    ProductPlan &product = plan.products[number];
    product.overlaps = constraints.allows("overlap-products", plan, loop, missed);
    product.takesTurns =
        product.overlaps && plan.warps == 2 << warpgroupBits &&
        (wanted.getTurns() ? isOn(wanted.getTurns()) : gainsByTurns(loop, first)) &&
        constraints.allows("take-turns", plan, loop, "the warpgroups do not take turns");
  }
  return llvm::any_of(plan.products, std::mem_fn(&ProductPlan::overlaps));
}

} // namespace mlir::tile
