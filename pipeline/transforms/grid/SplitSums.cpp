#include "pipeline/analysis/Combining.h"
#include "pipeline/analysis/Sums.h"
#include "pipeline/ir/Loops.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/transforms/Passes.h"

namespace mlir::tile {

#define GEN_PASS_DEF_SPLITSUMS
#include "pipeline/transforms/Passes.h.inc"

/// The largest cluster of which the device holds one for each point, all at once.
static Value largestInOneWave(ArithBuilder &b, Value points) {
  // A cluster lies within one GPC, and each GPC has some SMs left over. An H200 of 132 SMs holds
  // 39, 30, 22, 17, 15 and 15 clusters of 3 to 8 blocks. This rule counts on 39, 28, 22, 17, 14
  // and 12.
  constexpr int64_t lostProcessors = 2, lostClusters = 4;
  Value processors = CapacityOp::create(b);
  Value fitting = b.div(b.sub(processors, lostProcessors), b.add(points, lostClusters));
  // SMs come in pairs, so clusters of two lose none.
  return b.select(b.le(points, b.divUnsigned(processors, 2)), b.max(fitting, 2), 1);
}

/// Has the launch choose the cluster, and refuse the variant where a split would not pay.
static void sizeClusterAtLaunch(GridOp grid, scf::ForOp sum, ArrayRef<Operation *> slice,
                                unsigned most) {
  constexpr int64_t leastTripsOfShare = 4;
  ArithBuilder b(grid);
  Value points = b.index(1), trips = tripsAtOrigin(b, sum, slice);
  for (Value count : grid.getCounts())
    points = b.mul(points, count);
  Value fitting = largestInOneWave(b, points);
  Value blocks = b.clamp(b.min(fitting, b.div(trips, leastTripsOfShare)), 1, most);
  Value saved = b.sub(trips, b.div(trips, blocks));
  RequireOp::create(b, b.le(leastTripsSaved, saved),
                    "the grid must have few tiles, and the loop must be long");
  ClusterOp::create(b, blocks);
}

/// Leaves this block its run of the trips. Only the first block keeps the initial values.
static void takeShare(ArithBuilder &b, scf::ForOp sum, Value rank, Value blocks) {
  Value trips = sum.getUpperBound();
  auto startOf = [&](Value block) {
    return b.min(b.divUnsigned(b.mul(trips, block), blocks), trips);
  };
  sum.setLowerBound(b.max(startOf(rank), 0));
  sum.setUpperBound(startOf(b.add(rank, 1)));
  for (OpOperand &initial : sum.getInitArgsMutable())
    if (Value start = initial.get(); !isZero(start)) {
      Value isFirst = b.eq(rank, 0);
      initial.set(
          b.select(isFirst, start, identityOf(b, vector::CombiningKind::ADD, start.getType())));
    }
}

/// Adds up the blocks' results at `b`. Those who used them get the totals that `reader` loads.
static void addUp(ArithBuilder &b, ArithBuilder &reader, scf::ForOp sum, bool byRows) {
  SmallVector<Value> buffers;
  SmallVector<Operation *> stores;
  for (Value part : sum.getResults()) {
    buffers.push_back(AllocOp::create(b, BufferType::get(tileTypeOf(part))));
    stores.push_back(StoreSharedOp::create(b, part, buffers.back()));
  }
  ClusterSumOp::create(b, buffers, byRows);
  for (auto [part, buffer, store] : llvm::zip(sum.getResults(), buffers, stores))
    part.replaceAllUsesExcept(LoadSharedOp::create(reader, buffer), store);
}

/// Leaves all that follows the loop to the first block.
static void finishInFirstBlock(ArithBuilder &b, scf::ForOp sum, Value rank) {
  b.setInsertionPointAfter(sum);
  scf::IfOp finishes = guardRest(b, b.eq(rank, 0));
  ArithBuilder inFirst(sum.getLoc(), OpBuilder::atBlockBegin(finishes.thenBlock()));
  b.setInsertionPoint(finishes);
  addUp(b, inFirst, sum, /*byRows=*/false);
}

/// Has every block run what follows the loop, and store only the rows whose totals it has.
static void finishByRows(ArithBuilder &b, scf::ForOp sum, ArrayRef<StoreOp> stores, Value rank,
                         Value blocks) {
  b.setInsertionPoint(firstUseOf(sum));
  addUp(b, b, sum, /*byRows=*/true);
  ArrayRef<int64_t> shape = tileTypeOf(sum.getResult(0)).getShape();
  auto firstRowOf = [&](Value block) {
    Value scaled = b.mul(b.convert(block, b.getI32Type()), shape[0]);
    return b.broadcast(b.divUnsigned(scaled, b.convert(blocks, b.getI32Type())), shape);
  };
  Value rows = b.iota(shape, 0), hasBegun = b.le(firstRowOf(rank), rows);
  Value isOwn = b.both(hasBegun, b.lt(rows, firstRowOf(b.add(rank, 1))));
  for (StoreOp store : stores) {
    b.setInsertionPoint(store);
    store.getMaskMutable().assign(b.both(store.getMask(), isOwn));
  }
}

static LogicalResult splitSum(GridOp grid, unsigned blocks, const Chip &chip) {
  scf::ForOp sum = findSum(grid);
  if (!sum || whyNotSplit(sum, chip))
    return failure();
  countTrips(sum);
  ArithBuilder b(sum);
  Value size;
  if (isSideVariant(grid)) {
    std::optional<SmallVector<Operation *>> slice = sliceOfBounds(sum);
    if (!slice)
      return failure();
    sizeClusterAtLaunch(grid, sum, *slice, blocks);
    size = gpu::ClusterDimBlocksOp::create(b, gpu::Dimension::x);
  } else {
    attr::cluster.set(kernelOf(grid), b.getDenseI32ArrayAttr({int32_t(blocks), 1, 1}));
    size = b.index(blocks);
    explain(sum) << "sum: the " << blocks << " blocks of a cluster share these trips";
  }
  Value rank = gpu::ClusterBlockIdOp::create(b, gpu::Dimension::x);
  takeShare(b, sum, rank, size);
  if (SmallVector<StoreOp> stores = storesByRows(sum); !stores.empty())
    finishByRows(b, sum, stores, rank, size);
  else
    finishInFirstBlock(b, sum, rank);
  return success();
}

namespace {
struct SplitSumsPass : impl::SplitSumsBase<SplitSumsPass> {
  void runOnTileKernel() override {
    unsigned blocks = plannedOrder(getOperation()).getSumBlocks().value_or(1);
    if (blocks == 1)
      return;
    const Target *target = targetOf(getOperation());
    if (!target)
      return signalPassFailure();
    for (GridOp grid : getOperation().getOps<GridOp>())
      if (failed(splitSum(grid, blocks, target->chip)))
        warnOfUnmetSchedule(grid, "a split sum");
  }
};
} // namespace

} // namespace mlir::tile
