#include "pipeline/analysis/Neighbours.h"

#include "pipeline/analysis/Dependences.h"
#include "pipeline/analysis/Integers.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

std::optional<unsigned> axisThatShares(AccessOpInterface read, GridOp grid) {
  auto points = grid.getBody()->getArguments().take_back(2);
  if (points.size() < 2)
    return std::nullopt;
  SmallVector<Value> place = read.getIndices();
  place.push_back(read.getMemref());
  if (read.getOffsets())
    place.push_back(read.getOffsets());
  llvm::SetVector<Value> sources = sourcesOf(place);
  if (sources.contains(points[0]) == sources.contains(points[1]))
    return std::nullopt;
  return sources.contains(points[0]);
}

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

int64_t trendOfWork(GridOp grid, Value point) {
  // A window that slides has one length wherever it is.
  int64_t trend = 0;
  for (auto loop : grid.getOps<scf::ForOp>())
    trend += trendOf(loop.getUpperBound(), point) - trendOf(loop.getLowerBound(), point);
  return trend;
}

} // namespace mlir::tile
