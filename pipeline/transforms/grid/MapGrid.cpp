#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/ir/Target.h"
#include "pipeline/transforms/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_MAPGRID
#include "pipeline/transforms/Passes.h.inc"

/// Asks for at least `total` blocks, and gives the number of the one that runs.
static Value foldOverAxes(ArithBuilder &b, Value total, const Chip &chip, int64_t cluster) {
  std::array<int64_t, 3> limits = chip.maxGrid;
  limits[0] -= limits[0] % cluster;
  SmallVector<Value> extents;
  Value left = total;
  for (int64_t most : ArrayRef(limits).drop_back()) {
    extents.push_back(b.min(left, most));
    left = b.divUnsigned(b.add(left, most - 1), most);
  }
  LaunchOp::create(b, extents[0], extents[1], left);

  using gpu::Dimension;
  Value number = gpu::BlockIdOp::create(b, Dimension::z);
  for (Dimension axis : {Dimension::y, Dimension::x}) {
    number = b.mul(number, limits[unsigned(axis)]);
    number = b.add(number, gpu::BlockIdOp::create(b, axis));
  }
  return number;
}

/// x / y, for numbers of blocks. No chip divides 64 bits, and the back ends' ways take many
/// registers or much code, for what only a vast grid needs.
static Value quotient(ArithBuilder &b, Value x, Value y) {
  if (matchPattern(y, m_Constant()))
    return b.divUnsigned(x, y);
  auto isSmall = scf::IfOp::create(b, x.getType(), b.eq(b.shiftRightUnsigned(b.bitOr(x, y), 32), 0),
                                   /*withElseRegion=*/true);
  OpBuilder::InsertionGuard restore(b);
  b.setInsertionPointToStart(isSmall.thenBlock());
  Value low = b.convert(x, b.getI32Type());
  scf::YieldOp::create(
      b, b.convertUnsigned(b.divUnsigned(low, b.convert(y, b.getI32Type())), x.getType()));

  b.setInsertionPointToStart(isSmall.elseBlock());
  // Subtracts the greatest multiple of y by a power of two that fits, until none does. A loop with
  // a constant count of trips would be unrolled into a thousand instructions.
  SmallVector<Value> start{x, b.index(0), b.index(1)};
  auto loop = scf::WhileOp::create(b, ValueRange(start).getTypes(), start, nullptr, nullptr);
  scf::YieldOp::create(b, loop.getResult(1));
  b.setInsertionPointToStart(loop.getBeforeBody());
  ValueRange state = loop.getBeforeArguments();
  scf::ConditionOp::create(b, b.le(y, state[0]), state);
  b.setInsertionPointToStart(loop.getAfterBody());
  state = loop.getAfterArguments();
  Value rest = state[0], power = state[2], part = b.mul(y, power);
  Value doubles = b.le(part, b.shiftRightUnsigned(rest, 1));
  scf::YieldOp::create(b, ValueRange{b.select(doubles, rest, b.sub(rest, part)),
                                     b.select(doubles, state[1], b.add(state[1], power)),
                                     b.select(doubles, b.shiftLeft(power, 1), 1)});
  return isSmall.getResult(0);
}

/// The row and column of the `number`th point, going down each column of a band before the next.
static std::pair<Value, Value> walkBands(ArithBuilder &b, Value number, Value rows, Value columns,
                                         unsigned bandRows) {
  Value bandSize = b.mul(columns, bandRows);
  Value band = quotient(b, number, bandSize), within = b.sub(number, b.mul(band, bandSize));
  Value firstRow = b.mul(band, bandRows), height = b.min(b.sub(rows, firstRow), bandRows);
  Value column = quotient(b, within, height);
  return {b.add(firstRow, b.sub(within, b.mul(column, height))), column};
}

namespace {
/// How blocks find their points. A cluster of blocks shares one.
struct Walk {
  Value total, own; ///< The number of points, and that of this cluster.
  Value clusters;   ///< How many there are, if each takes many points.
  unsigned bandRows = 1;
};
} // namespace

/// The chip deals blocks to its chiplets in turn. This gives each chiplet a run of points, so that
/// neighbours share its cache.
static Value gatherByChiplet(ArithBuilder &b, Value number, Value total, unsigned chiplets) {
  Value each = b.divUnsigned(total, chiplets);
  Value dealt =
      b.add(b.mul(b.remUnsigned(number, chiplets), each), b.divUnsigned(number, chiplets));
  return b.select(b.lt(number, b.mul(each, chiplets)), dealt, number);
}

static Walk planWalk(GridOp grid, const Chip &chip, unsigned bandRows) {
  auto kernel = grid->getParentOfType<func::FuncOp>();
  ArithBuilder b(kernel.front().findAncestorOpInBlock(*grid));
  int64_t cluster = clusterOf(kernel)[0];
  Walk walk{b.index(1)};
  for (Value count : grid.getCounts())
    walk.total = b.mul(walk.total, count);
  if (grid.getCounts().size() > 1)
    walk.bandRows = llvm::divideCeil(bandRows, cluster);

  if (auto sized = kernel.getOps<ClusterOp>(); !sized.empty()) {
    LaunchOp::create(b, b.mul(walk.total, (*sized.begin()).getBlocks()), b.index(1), b.index(1));
    walk.own = gpu::ClusterIdOp::create(b, gpu::Dimension::x);
    return walk;
  }
  if (!grid.getPersistent()) {
    walk.own = b.divUnsigned(foldOverAxes(b, b.mul(walk.total, cluster), chip, cluster), cluster);
    if (walk.bandRows > 1 && chip.chiplets > 1)
      walk.own = gatherByChiplet(b, walk.own, walk.total, chip.chiplets);
    return walk;
  }
  Value resident = b.max(b.divUnsigned(CapacityOp::create(b), cluster), 1);
  LaunchOp::create(b, b.mul(b.min(walk.total, resident), cluster), b.index(1), b.index(1));
  walk.own = b.divUnsigned(gpu::BlockIdOp::create(b, gpu::Dimension::x), cluster);
  walk.clusters = b.divUnsigned(gpu::GridDimOp::create(b, gpu::Dimension::x), cluster);
  return walk;
}

/// Starts a loop over the points that this cluster takes, and gives each one's number. Its teams
/// take alternate rounds.
static Value enterRounds(ArithBuilder &b, const Walk &walk, bool uneven, unsigned teams) {
  Value team = teams > 1 ? TeamOp::create(b) : b.index(0);
  auto rounds =
      scf::ForOp::create(b, b.mul(team, walk.clusters), walk.total, b.mul(walk.clusters, teams),
                         ValueRange(b.both(b.ne(team, 0), b.boolean(uneven))));
  rounds->setAttr(attr::independent, b.getUnitAttr());
  b.setInsertionPointToStart(rounds.getBody());
  // Where points differ in their work, every other round deals them out from the far end.
  Value reversed = rounds.getRegionIterArg(0);
  b.setInsertionPoint(scf::YieldOp::create(b, b.bitXor(reversed, uneven && teams == 1)));
  return b.add(rounds.getInductionVar(),
               b.select(reversed, b.sub(b.sub(walk.clusters, 1), walk.own), walk.own));
}

static void mapGrid(GridOp grid, const Walk &walk) {
  ArithBuilder b(grid);
  SmallVector<Value> counts = grid.getCounts();
  unsigned teams = teamsAt(grid);
  Value number = walk.clusters ? enterRounds(b, walk, grid.getUneven(), teams) : walk.own;
  Value isOwn = walk.clusters || teams == 1 ? Value() : b.eq(TeamOp::create(b), 0);
  auto exists = scf::IfOp::create(b, b.both(isOwn, b.lt(number, walk.total)));
  b.setInsertionPoint(exists.thenYield());

  // Takes the next digit off the block's number. The last has all that is left.
  SmallVector<BlockArgument> points(grid.getBody()->getArguments());
  auto digit = [&](Value base) {
    Value whole = number;
    if (points.empty())
      return whole;
    number = quotient(b, whole, base);
    return b.sub(whole, b.mul(number, base));
  };
  if (walk.bandRows > 1) {
    Value column = points.pop_back_val(), row = points.pop_back_val();
    Value columns = counts.pop_back_val(), rows = counts.pop_back_val();
    auto [i, j] = walkBands(b, digit(b.mul(rows, columns)), rows, columns, walk.bandRows);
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
  void runOnTileKernel() override {
    const Target *target = targetOf(getOperation());
    if (!target)
      return signalPassFailure();
    unsigned rows = bandRows ? bandRows : plannedOrder(getOperation()).getBandRows().value_or(1);
    // Each role has a copy of the grid.
    std::optional<Walk> walk;
    getOperation().walk([&](GridOp grid) {
      walk = walk ? walk : planWalk(grid, target->chip, rows);
      mapGrid(grid, *walk);
    });
  }
};
} // namespace
} // namespace mlir::tile
