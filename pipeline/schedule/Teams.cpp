// Whether two teams of consumers take alternate iterations of the grid, and turns at the tensor
// cores. One team's epilogue then runs under the other's products, and they share one deep ring.
#include "pipeline/analysis/Operands.h"
#include "pipeline/schedule/Choices.h"

namespace mlir::tile {

static bool onlyAccumulatesDeliveries(Operation *op, const ProductPlan &product, const Plan &plan) {
  auto mma = dyn_cast<MmaOp>(op);
  auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
  if (!mma || !loop || loop->getParentOp() != plan.sites->grid ||
      product.instruction->issuer != Issuer::Warpgroup || product.instruction->promotionDepth)
    return false;
  auto carried = dyn_cast<BlockArgument>(mma.getAcc());
  if (!carried || carried.getOwner() != loop.getBody() || !carried.hasOneUse() ||
      !mma->hasOneUse() || loop.getTiedLoopYieldedValue(carried)->get() != mma.getResult())
    return false;
  return llvm::all_of(std::array{Side::Left, Side::Right}, [&](Side side) {
    Operand operand(mma, side);
    if (!operand.isReadByWarpgroups(*product.instruction))
      return false;
    return llvm::any_of(llvm::zip(plan.sites->reads, plan.reads), [&](auto pair) {
      auto [site, read] = pair;
      return read.byProducer &&
             (site.op == operand.stored.getDefiningOp() ||
              (site.op == operand.roundedRead().getOperation() && plan.bufferOf(site)->isRounded));
    });
  });
}

bool onlyAccumulatesDeliveries(const Plan &plan) {
  return llvm::all_of(llvm::zip(plan.sites->products, plan.products), [&](auto pair) {
    return onlyAccumulatesDeliveries(std::get<0>(pair), std::get<1>(pair), plan);
  });
}

/// Each team runs the code before the grid, and has only buffers of its own.
static bool canRunTwice(const Sites &sites) {
  auto check = [&](Operation *op) {
    bool isHarmless = isa<LoadOp, RequireOp>(op) || op->getNumRegions() || isMemoryEffectFree(op);
    return WalkResult(success(!isa<SharedOwnerOpInterface, BarrierOp, FenceOp>(op) &&
                              (isHarmless || sites.grid->isAncestor(op))));
  };
  return !sites.kernel.walk(check).wasInterrupted();
}

bool chooseTeams(Plan &plan, const Constraints &constraints) {
  const Sites &sites = *plan.sites;
  if (!plan.isPersistent || plan.warps > 2 << warpgroupBits || !onlyAccumulatesDeliveries(plan) ||
      !canRunTwice(sites) ||
      !constraints.allows("take-turns", plan, sites.grid, "no second team hides the epilogue"))
    return false;
  plan.teams = pairedTeams;
  // A team empties a slot twice as fast, and then waits for the other block to release it too.
  // That costs 6 to 15%.
  bool anyIsDemanded = false;
  for (auto [number, read] : llvm::enumerate(plan.reads)) {
    bool isDemanded = isOn(constraints.read(number).getMulticast());
    read.multicasts &= isDemanded;
    anyIsDemanded |= isDemanded;
  }
  if (!anyIsDemanded)
    llvm::erase_if(plan.misses, [](const Miss &miss) { return miss.what == noMulticast; });
  return true;
}

} // namespace mlir::tile
