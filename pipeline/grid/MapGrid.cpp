#include "pipeline/Builder.h"
#include "pipeline/Passes.h"
#include "pipeline/Target.h"
#include "pipeline/analysis/Dependences.h"

namespace mlir::tile {
#define GEN_PASS_DEF_MAPGRID
#include "pipeline/Passes.h.inc"

/// Whether some tile is read by all points along `shared`, and differs along `distinct`.
static bool sharesReads(GridOp grid, Value shared, Value distinct) {
  return grid
      .walk([&](LoadOp load) {
        auto sources = sourcesOf(load->getOperands());
        bool found =
            load.getType().getRank() > 1 && sources.contains(distinct) && !sources.contains(shared);
        return found ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Asks for at least `total` blocks, and gives the number of the one that runs.
static Value foldOverAxes(ArithBuilder &b, Value total, const Chip &chip) {
  SmallVector<Value> extents;
  Value left = total;
  for (int64_t most : ArrayRef(chip.maxGrid).drop_back()) {
    extents.push_back(b.min(left, most));
    left = b.divUnsigned(b.add(left, most - 1), most);
  }
  LaunchOp::create(b, extents[0], extents[1], left);

  using gpu::Dimension;
  Value number = gpu::BlockIdOp::create(b, Dimension::z);
  for (Dimension axis : {Dimension::y, Dimension::x}) {
    number = b.mul(number, chip.maxGrid[unsigned(axis)]);
    number = b.add(number, gpu::BlockIdOp::create(b, axis));
  }
  return number;
}

/// The row and column of the `number`th point, going down each column of a band before the next.
static std::pair<Value, Value> walkBands(ArithBuilder &b, Value number, Value rows, Value columns,
                                         unsigned bandRows) {
  Value bandSize = b.mul(columns, bandRows);
  Value band = b.divUnsigned(number, bandSize), within = b.sub(number, b.mul(band, bandSize));
  Value firstRow = b.mul(band, bandRows), height = b.min(b.sub(rows, firstRow), bandRows);
  Value column = b.divUnsigned(within, height);
  return {b.add(firstRow, b.sub(within, b.mul(column, height))), column};
}

static void mapGrid(GridOp grid, const Chip &chip, unsigned bandRows) {
  ArithBuilder b(grid);
  SmallVector<Value> counts = grid.getCounts();
  Value total = b.index(1);
  for (Value count : counts)
    total = b.mul(total, count);
  Value number = foldOverAxes(b, total, chip);
  auto exists = scf::IfOp::create(b, b.lt(number, total));
  b.setInsertionPoint(exists.thenYield());

  // Takes the next digit off the block's number. The last has all that is left.
  SmallVector<BlockArgument> points(grid.getBody()->getArguments());
  auto digit = [&](Value base) {
    Value whole = number;
    if (points.empty())
      return whole;
    number = b.divUnsigned(whole, base);
    return b.sub(whole, b.mul(number, base));
  };
  if (size_t rank = points.size(); rank >= 2 && bandRows > 1 &&
                                   sharesReads(grid, points[rank - 1], points[rank - 2]) &&
                                   sharesReads(grid, points[rank - 2], points[rank - 1])) {
    Value column = points.pop_back_val(), row = points.pop_back_val();
    Value columns = counts.pop_back_val(), rows = counts.pop_back_val();
    auto [i, j] = walkBands(b, digit(b.mul(rows, columns)), rows, columns, bandRows);
    row.replaceAllUsesWith(i);
    column.replaceAllUsesWith(j);
  }
  while (!points.empty()) {
    Value point = points.pop_back_val();
    point.replaceAllUsesWith(digit(counts.pop_back_val()));
  }
  exists.thenBlock()->getOperations().splice(b.getInsertionPoint(),
                                             grid.getBody()->getOperations());
  grid.erase();
}

namespace {
struct MapGridPass : impl::MapGridBase<MapGridPass> {
  using MapGridBase::MapGridBase;
  void runOnOperation() override {
    const Target *target = targetOf(getOperation());
    if (!target)
      return signalPassFailure();
    for (GridOp grid : llvm::make_early_inc_range(getOperation().getOps<GridOp>()))
      mapGrid(grid, target->chip, bandRows);
  }
};
} // namespace
} // namespace mlir::tile
