#include "pipeline/analysis/Integers.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

#define GEN_PASS_DEF_LONGESTFIRST
#include "pipeline/transforms/Passes.h.inc"

/// The sign of the change in `value` as `point` rises. It is a guess, and decides only an order.
static int64_t trendOf(Value value, Value point) {
  int64_t trend = 0;
  for (auto [term, factor] : IntegerAnalysis().affine(value).terms) {
    Operation *op = term.getDefiningOp();
    int64_t own = term == point;
    if (isa_and_present<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp,
                        arith::SelectOp>(op))
      own = trendOf(op->getOperands().end()[-2], point) + trendOf(op->getOperands().back(), point);
    else if (isa_and_present<arith::DivSIOp, arith::DivUIOp, arith::CeilDivSIOp,
                             arith::CeilDivUIOp>(op))
      own = trendOf(op->getOperand(0), point);
    trend += factor < 0 ? -own : own;
  }
  return std::clamp<int64_t>(trend, -1, 1);
}

static void orderAxis(GridOp grid, Value point, Value count) {
  int64_t trend = 0;
  for (auto loop : grid.getOps<scf::ForOp>()) {
    // A window that slides has one length wherever it is.
    int64_t high = trendOf(loop.getUpperBound(), point), low = trendOf(loop.getLowerBound(), point);
    trend += high - low;
  }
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
  void runOnOperation() override {
    for (GridOp grid : getOperation().getOps<GridOp>())
      for (auto [point, count] : llvm::zip(grid.getBody()->getArguments(), grid.getCounts()))
        orderAxis(grid, point, count);
  }
};
} // namespace

} // namespace mlir::tile
