// Two neighbours in the grid become one cluster: one above the other, unless side by side leaves
// fewer over. One that is left over has a partner that repeats its reads, and writes nothing.

#include "pipeline/analysis/Neighbours.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Schedule.h"
#include "targets/nvidia/hopper/Passes.h"

namespace mlir::tile {

#define GEN_PASS_DEF_MULTICAST
#include "targets/nvidia/hopper/Passes.h.inc"

static GridOp gridOf(Region &role) { return *role.getOps<GridOp>().begin(); }

/// The first of the consumers' ops that follows their last use of a channel, or null.
static Operation *epilogueOf(GridOp consumers) {
  auto check = [](Operation *op) {
    return WalkResult(failure(llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ChannelType>)));
  };
  Operation *first = nullptr;
  for (Operation &op : llvm::reverse(*consumers.getBody())) {
    if (op.walk(check).wasInterrupted())
      break;
    first = &op;
  }
  return first;
}

/// Makes each point of `grid` a pair. Gives whether this block's own point exists.
static Value pairUp(GridOp grid, ArrayRef<Value> pairsAlong, ArrayRef<Value> pairs) {
  ArithBuilder b(grid.getLoc(), OpBuilder::atBlockBegin(grid.getBody()));
  Value rank = b.bitAnd(gpu::BlockIdOp::create(b, gpu::Dimension::x), pairedBlocks - 1), exists;
  for (auto [point, count, isPaired, halved] :
       llvm::zip(grid.getBody()->getArguments().take_back(2),
                 MutableArrayRef(grid.getCountsMutable().begin(), grid.getCountsMutable().end())
                     .take_back(2),
                 pairsAlong, pairs)) {
    auto uses = llvm::to_vector(llvm::make_pointer_range(point.getUses()));
    Value own = b.select(isPaired, b.add(b.mul(point, pairedBlocks), rank), point);
    exists = b.both(exists, b.lt(own, count.get()));
    own = b.min(own, b.sub(count.get(), 1));
    for (OpOperand *use : uses)
      use->set(own);
    count.set(halved);
  }
  return exists;
}

static void multicast(RolesOp roles) {
  GridOp producer = gridOf(roles.getRegion(producerRole)), consumers = gridOf(roles.getRegion(0));
  Operation *epilogue = epilogueOf(consumers);

  // The copies that neighbours along each axis both make.
  std::array<SmallVector<CopyAsyncOp>, 2> common;
  producer.walk([&](CopyAsyncOp copy) {
    if (!isOn(plannedRead(copy).getMulticast()))
      return;
    if (std::optional<unsigned> axis = axisThatShares(copy, producer); axis && epilogue)
      common[*axis].push_back(copy);
    else
      warnOfUnmetSchedule(copy, "multicast");
  });
  if (common[0].empty() && common[1].empty())
    return;

  ArithBuilder b(roles);
  Value rows = producer.getCounts().take_back(2)[0], columns = producer.getCounts().back();
  auto isOdd = [&](Value x) { return b.ne(b.bitAnd(x, 1), 0); };
  Value inRows = b.both(isOdd(rows), b.bitOr(b.bitXor(isOdd(columns), 1), b.lt(rows, columns)));
  Value pairsAlong[] = {b.bitXor(inRows, 1), inRows};
  Value pairs[] = {b.select(inRows, rows, b.divUnsigned(b.add(rows, 1), pairedBlocks)),
                   b.select(inRows, b.divUnsigned(b.add(columns, 1), pairedBlocks), columns)};
  llvm::SetVector<Value> channels;
  for (auto [copies, isPaired] : llvm::zip(common, pairsAlong))
    for (CopyAsyncOp copy : copies) {
      copy.getMulticastMutable().assign(isPaired);
      channels.insert(copy.getQueue());
      explain(copy)
          << "read: two blocks that both need this tile may each fetch half of it for both";
    }
  // A block stays until its partner has released every slot, and so will not touch it again.
  b.setInsertionPointAfter(producer);
  for (Value channel : channels) {
    auto type = cast<ChannelType>(channel.getType());
    channel.setType(b.getType<ChannelType>(type.getSlots(), type.getTiles(), pairedBlocks));
    for (unsigned slot = 0; slot < type.getSlots(); ++slot)
      AcquireOp::create(b, channel);
  }

  pairUp(producer, pairsAlong, pairs);
  Value exists = pairUp(consumers, pairsAlong, pairs);
  b.setInsertionPoint(epilogue);
  auto guard = scf::IfOp::create(b, exists);
  guard.thenBlock()->getOperations().splice(guard.thenBlock()->begin(),
                                            consumers.getBody()->getOperations(),
                                            epilogue->getIterator(), consumers.getBody()->end());
  attr::cluster.set(kernelOf(roles), b.getDenseI32ArrayAttr({pairedBlocks, 1, 1}));
}

namespace {
struct MulticastPass : impl::MulticastBase<MulticastPass> {
  void runOnTileKernel() override { llvm::for_each(getOperation().getOps<RolesOp>(), multicast); }
};
} // namespace

} // namespace mlir::tile
