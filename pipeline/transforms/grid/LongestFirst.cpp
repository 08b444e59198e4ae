#include "pipeline/analysis/Neighbours.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

#define GEN_PASS_DEF_LONGESTFIRST
#include "pipeline/transforms/Passes.h.inc"

static void orderAxis(GridOp grid, Value point, Value count) {
  int64_t trend = trendOfWork(grid, point);
  if (trend)
    grid.setUneven(true);
  if (trend <= 0)
    return;
  auto uses = llvm::to_vector(llvm::make_pointer_range(point.getUses()));
  ArithBuilder b(grid.getLoc(), OpBuilder::atBlockBegin(grid.getBody()));
  Value reversed = b.sub(b.sub(count, 1), point);
  for (OpOperand *use : uses)
    use->set(reversed);
  explain(grid) << "grid: the iterations with the longest loops start first";
}

namespace {
struct LongestFirstPass : impl::LongestFirstBase<LongestFirstPass> {
  void runOnTileKernel() override {
    if (!isOn(plannedOrder(getOperation()).getLongestFirst()))
      return;
    for (GridOp grid : getOperation().getOps<GridOp>())
      for (auto [point, count] : llvm::zip(grid.getBody()->getArguments(), grid.getCounts()))
        orderAxis(grid, point, count);
  }
};
} // namespace

} // namespace mlir::tile
