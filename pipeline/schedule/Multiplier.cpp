// Whether one thread starts all the products. Their sums lie in tensor memory, where the consumers
// find them, so the next iteration's products run under this one's epilogue.
#include "pipeline/analysis/Dependences.h"
#include "pipeline/analysis/Neighbours.h"
#include "pipeline/analysis/Operands.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/schedule/Choices.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {

static bool suitsOneThread(ProductOpInterface product) {
  return product.getScales().empty() &&
         llvm::none_of(sourcesOf(product->getParentOp()->getOperands().take_front(3)),
                       hasManyElements);
}

/// The consumers add what the sums start from at their end, and have no registers for a second
/// tile.
static bool startsFromWholeTile(ProductOpInterface product) {
  auto loop = cast<scf::ForOp>(product->getParentOp());
  Value start = loop.getTiedLoopInit(cast<BlockArgument>(product->getOperand(2)))->get();
  return !start.getDefiningOp<vector::BroadcastOp>() && !matchPattern(start, m_Constant());
}

/// Whether the consumers need nothing that the producer brings.
static bool deliversOnlyOperands(const Plan &plan) {
  return llvm::all_of(llvm::zip(plan.sites->reads, plan.reads), [&](auto pair) {
    auto [site, read] = pair;
    const StagedTile *tile = plan.bufferOf(site);
    return !read.byProducer || (tile && site.loop && !site.ownBuffer && tile->feedsWarpgroups &&
                                !tile->isReadByThreads && !tile->hasOtherUses);
  });
}

/// The read that is all of a product's right operand, if the block below needs the same one, and
/// each of the two can hold half of it for an instruction that they share. Otherwise null.
static Operation *halvedRead(MmaOp product, const MatrixInstruction &instruction, GridOp grid) {
  constexpr int64_t pairedRows = 128, mostColumns = 256, columnUnit = 32;
  Operand right(product, Side::Right);
  LoadOp load = right.isLoaded() ? right.stored.getDefiningOp<LoadOp>() : right.roundedRead();
  int64_t columns = product.getType().getDimSize(1);
  int64_t unit = right.runsDownColumns() ? pairedBlocks * columnUnit : columnUnit;
  bool suits = instruction.groupRows == pairedRows && !instruction.isSwapped &&
               columns <= mostColumns && columns % unit == 0 && right.stored.hasOneUse() &&
               right.value.hasOneUse() &&
               shapeOf(right.value).elements() == shapeOf(right.stored).elements();
  return suits && axisThatShares(load, grid) ? load : nullptr;
}

/// Keeps the multicast of the right operands, if it makes a pair of blocks. No other is left.
static void choosePairs(Plan &plan, const Constraints &constraints) {
  GridOp grid = plan.sites->grid;
  SmallPtrSet<Operation *, 2> halved;
  for (auto [op, product] : llvm::zip(plan.sites->products, plan.products))
    halved.insert(
        halvedRead(cast<MmaOp>(static_cast<Operation *>(op)), *product.instruction, grid));
  llvm::SmallSetVector<unsigned, 2> axes;
  size_t shared = 0;
  for (auto [site, read] : llvm::zip(plan.sites->reads, plan.reads))
    if (read.multicasts && halved.contains(site.op))
      ++shared, axes.insert(*axisThatShares(site.op, grid));
  // A block with no partner would leave an SM to repeat its work.
  bool pairs = shared == halved.size() && axes.size() == 1 && !plan.hasCopiers() &&
               getConstantIntValue(grid.getCounts().take_back(2)[axes[0]]).value_or(0) % 2 == 0 &&
               constraints.allows("pair-blocks", plan, grid, "blocks do not share their products");
  for (auto [site, read] : llvm::zip(plan.sites->reads, plan.reads))
    read.multicasts &= pairs && halved.contains(site.op);
}

bool chooseMultiplier(Plan &plan, const Constraints &constraints) {
  const Sites &sites = *plan.sites;
  unsigned threads = plan.launchedThreads() + (sites.chip().warpSize << warpgroupBits);
  auto isInOneLoop = [&](Operation *product) {
    return product->getParentOp() == sites.products[0]->getParentOp();
  };
  // A split sum has no next iteration to start, and copiers leave its exchange too few registers.
  if (!plan.hasProducer() || (plan.sumBlocks > 1 && plan.hasCopiers()) ||
      !plan.tensorColumns.inTurn() || threads > sites.chip().maxThreads ||
      !onlyAccumulatesDeliveries(plan) || !llvm::all_of(sites.products, isInOneLoop) ||
      !llvm::all_of(sites.products, suitsOneThread) || !deliversOnlyOperands(plan))
    return false;
  constexpr StringLiteral missed = "no warp of its own multiplies";
  if (llvm::any_of(sites.products, startsFromWholeTile)) {
    plan.misses.push_back(
        {sites.products[0]->getParentOp(),
         missed.str(),
         {RemarkId::LoadedSums, "start the sums from zero, and add that tile after the loop"}});
    return false;
  }
  if (!constraints.allows("multiply-apart", plan, sites.grid, missed))
    return false;
  plan.hasMultiplier = true;
  choosePairs(plan, constraints);
  return true;
}

} // namespace mlir::tile
