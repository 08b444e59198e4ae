// The order of the grid's iterations, and of a loop's.
#include "pipeline/analysis/Neighbours.h"
#include "pipeline/schedule/Choices.h"

namespace mlir::tile {

/// The blocks in flight then cover about a square of the result, and share reads in the L2 cache.
constexpr unsigned usualBandRows = 16;

void chooseOrder(Plan &plan, const Constraints &constraints) {
  plan.splitsLoops = plan.sites->hasLoops && !isOff(constraints.splitLoops()) &&
                     constraints.allows("split-loops", plan, plan.sites->kernel,
                                        "loops keep their bounds and masks");
  GridOp grid = plan.sites->grid;
  if (!grid)
    return;
  OrderAttr wanted = constraints.order();
  plan.sumBlocks = wanted.getSumBlocks().value_or(1);

  std::array<bool, 2> shares{};
  for (const ReadSite &site : plan.sites->reads)
    if (site.op.getTileType().getRank() > 1 && !(shares[0] && shares[1]))
      if (std::optional<unsigned> axis = axisThatShares(site.op, grid))
        shares[*axis] = true;
  if (grid.getCounts().size() > 1)
    plan.bandRows = wanted.getBandRows().value_or(shares[0] && shares[1] ? usualBandRows : 1);

  auto isUneven = [&](Value point) { return trendOfWork(grid, point); };
  plan.longestFirst =
      plan.sumBlocks == 1 && llvm::any_of(grid.getBody()->getArguments(), isUneven) &&
      !isOff(wanted.getLongestFirst()) &&
      constraints.allows("longest-first", plan, grid, "the longest loops may start last");
}

} // namespace mlir::tile
