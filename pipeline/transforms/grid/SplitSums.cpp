#include "pipeline/analysis/Sums.h"
#include "pipeline/ir/Loops.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/transforms/Passes.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::tile {

#define GEN_PASS_DEF_SPLITSUMS
#include "pipeline/transforms/Passes.h.inc"

/// Builds, before the grid, the trips that `sum` makes at the grid's first point.
static Value tripsAtOrigin(ArithBuilder &b, scf::ForOp sum, ArrayRef<Operation *> slice) {
  IRMapping atOrigin;
  for (Value point : sum->getBlock()->getArguments())
    atOrigin.map(point, b.index(0));
  for (Operation *op : slice)
    b.clone(*op, atOrigin);
  return atOrigin.lookupOrDefault(sum.getUpperBound());
}

/// Has the launch take the largest cluster with which all blocks run at once, and each has enough
/// to do.
static void sizeClusterAtLaunch(GridOp grid, scf::ForOp sum, ArrayRef<Operation *> slice,
                                unsigned most) {
  // A cluster lies within one GPC, of 10 to 18 SMs, and each GPC may have some SMs left over. In
  // all, those are about as many as this number of clusters would take, less one SM of each.
  constexpr int64_t lostClusters = 4;
  ArithBuilder b(grid);
  Value points = b.index(1);
  for (Value count : grid.getCounts())
    points = b.mul(points, count);
  Value fitting =
      b.divUnsigned(b.add(CapacityOp::create(b), lostClusters), b.add(points, lostClusters));
  Value busy = b.divUnsigned(tripsAtOrigin(b, sum, slice), leastTripsOfShare);
  Value blocks = b.min(b.min(fitting, busy), most);
  RequireOp::create(b, b.lt(1, blocks), "the grid must have few tiles, and the loop must be long");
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
  for (OpOperand &initial : sum.getInitArgsMutable()) {
    // Of the two zeros, only the negative one leaves every float as it is.
    Term nothing = isa<FloatType>(getElementTypeOrSelf(initial.get())) ? Term(-0.0) : Term(0);
    if (!isZero(initial.get()))
      initial.set(b.select(b.eq(rank, 0), initial.get(), nothing));
  }
}

/// Adds up the blocks' results, and leaves all that follows the loop to the first block.
static void finishInFirstBlock(ArithBuilder &b, scf::ForOp sum, Value rank) {
  Block *body = sum->getBlock();
  b.setInsertionPointAfter(sum);
  auto finishes = scf::IfOp::create(b, b.eq(rank, 0));
  finishes.thenBlock()->getOperations().splice(finishes.thenBlock()->begin(), body->getOperations(),
                                               std::next(finishes->getIterator()), body->end());
  ArithBuilder inFirst(sum.getLoc(), OpBuilder::atBlockBegin(finishes.thenBlock()));
  b.setInsertionPoint(finishes);
  SmallVector<Value> buffers;
  for (Value part : sum.getResults()) {
    buffers.push_back(AllocOp::create(b, BufferType::get(tileTypeOf(part))));
    part.replaceAllUsesWith(LoadSharedOp::create(inFirst, buffers.back()));
    StoreSharedOp::create(b, part, buffers.back());
  }
  ClusterSumOp::create(b, buffers);
}

static LogicalResult splitSum(GridOp grid, unsigned blocks, const Chip &chip) {
  scf::ForOp sum = findSum(grid);
  if (!sum || whyNotSplit(sum, chip))
    return failure();
  countTrips(sum);
  ArithBuilder b(sum);
  Value size;
  if (isVariant(grid)) {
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
