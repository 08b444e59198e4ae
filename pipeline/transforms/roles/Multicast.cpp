// Two neighbours in the grid become one cluster: one above the other, unless side by side leaves
// fewer over. One that is left over has a partner that repeats its reads, and writes nothing.

#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Dependences.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/transforms/Passes.h"

namespace mlir::tile {

#define GEN_PASS_DEF_MULTICAST
#include "pipeline/transforms/Passes.h.inc"

constexpr unsigned clusterSize = 2;

static GridOp gridOf(Region &role) { return *role.getOps<GridOp>().begin(); }

/// Whether neighbours along the grid's last two axes make their copies in step.
static bool runsInStep(GridOp producer) {
  SmallVector<Value> control;
  producer.walk(
      [&](scf::ForOp loop) { llvm::append_range(control, loop->getOperands().take_front(3)); });
  producer.walk([&](scf::IfOp branch) { control.push_back(branch.getCondition()); });
  llvm::SetVector<Value> sources = sourcesOf(control);
  return llvm::none_of(producer.getBody()->getArguments().take_back(2),
                       [&](Value point) { return sources.contains(point); });
}

/// The first of the consumers' ops that comes after all copies. Null if a write does not.
static Operation *epilogueOf(GridOp consumers) {
  Operation *first = nullptr;
  auto holds = [](Operation &op, auto matches) {
    return op.walk([&](Operation *one) { return WalkResult(failure(matches(one))); })
        .wasInterrupted();
  };
  for (Operation &op : llvm::reverse(*consumers.getBody())) {
    if (holds(op, llvm::IsaPred<ReceiveOp, ReleaseOp>))
      break;
    first = &op;
  }
  for (Operation *op = first ? first->getPrevNode() : nullptr; op; op = op->getPrevNode())
    if (holds(*op, llvm::IsaPred<StoreOp, StoreAsyncOp, AtomicOp, gpu::PrintfOp>))
      return nullptr;
  return first;
}

/// Makes each point of `grid` a pair. Gives whether this block's own point exists.
static Value pairUp(GridOp grid, ArrayRef<Value> pairsAlong, ArrayRef<Value> pairs) {
  ArithBuilder b(grid.getLoc(), OpBuilder::atBlockBegin(grid.getBody()));
  Value rank = b.bitAnd(gpu::BlockIdOp::create(b, gpu::Dimension::x), clusterSize - 1), exists;
  for (auto [point, count, isPaired, halved] :
       llvm::zip(grid.getBody()->getArguments().take_back(2),
                 MutableArrayRef(grid.getCountsMutable().begin(), grid.getCountsMutable().end())
                     .take_back(2),
                 pairsAlong, pairs)) {
    auto uses = llvm::to_vector(llvm::make_pointer_range(point.getUses()));
    Value own = b.select(isPaired, b.add(b.mul(point, clusterSize), rank), point);
    exists = b.both(exists, b.lt(own, count.get()));
    own = b.min(own, b.sub(count.get(), 1));
    for (OpOperand *use : uses)
      use->set(own);
    count.set(halved);
  }
  return exists;
}

static void multicast(RolesOp roles) {
  GridOp producer = gridOf(roles.getProducer()), consumers = gridOf(roles.getConsumers());
  Operation *epilogue = epilogueOf(consumers);
  if (producer.getCounts().size() < 2)
    return;
  // The copies that neighbours along each axis both make.
  std::array<SmallVector<CopyAsyncOp>, 2> common;
  auto points = producer.getBody()->getArguments().take_back(2);
  producer.walk([&](CopyAsyncOp copy) {
    SmallVector<Value> place = copy.getIndices();
    place.push_back(copy.getMemref());
    llvm::SetVector<Value> sources = sourcesOf(place);
    for (unsigned axis : {0, 1})
      if (!sources.contains(points[axis]) && sources.contains(points[1 - axis]) &&
          copy.getTileType().getDimSize(0) % (clusterSize * swizzleRows) == 0)
        common[axis].push_back(copy);
  });
  if (common[0].empty() || common[1].empty())
    return;

  if (!runsInStep(producer) || !epilogue) {
    explain(roles) << "slower: neighbouring blocks do not share their copies; "
                   << (epilogue ? "make the loops the same for neighbours"
                                : "put all writes after the last read");
    return;
  }

  ArithBuilder b(roles);
  Value rows = producer.getCounts().take_back(2)[0], columns = producer.getCounts().back();
  auto isOdd = [&](Value x) { return b.ne(b.bitAnd(x, 1), 0); };
  Value inRows = b.both(isOdd(rows), b.bitOr(b.bitXor(isOdd(columns), 1), b.lt(rows, columns)));
  Value pairsAlong[] = {b.bitXor(inRows, 1), inRows};
  Value pairs[] = {b.select(inRows, rows, b.divUnsigned(b.add(rows, 1), clusterSize)),
                   b.select(inRows, b.divUnsigned(b.add(columns, 1), clusterSize), columns)};
  llvm::SetVector<Value> queues;
  for (auto [copies, isPaired] : llvm::zip(common, pairsAlong))
    for (CopyAsyncOp copy : copies) {
      copy.getMulticastMutable().assign(isPaired);
      queues.insert(copy.getQueue());
      explain(copy)
          << "read: two blocks that both need this tile may each fetch half of it for both";
    }
  // A block stays until its partner has released every slot, and so will not touch it again.
  b.setInsertionPointAfter(producer);
  for (Value queue : queues) {
    auto type = cast<QueueType>(queue.getType());
    queue.setType(QueueType::get(b.getContext(), type.getEngine(), type.getSlots(), clusterSize));
    for (unsigned slot = 0; slot < type.getSlots(); ++slot)
      AcquireOp::create(b, queue);
  }

  pairUp(producer, pairsAlong, pairs);
  Value exists = pairUp(consumers, pairsAlong, pairs);
  b.setInsertionPoint(epilogue);
  auto guard = scf::IfOp::create(b, exists);
  guard.thenBlock()->getOperations().splice(guard.thenBlock()->begin(),
                                            consumers.getBody()->getOperations(),
                                            epilogue->getIterator(), consumers.getBody()->end());
  setInteger(roles->getParentOp(), attr::cluster, clusterSize);
}

namespace {
struct MulticastPass : impl::MulticastBase<MulticastPass> {
  void runOnOperation() override { llvm::for_each(getOperation().getOps<RolesOp>(), multicast); }
};
} // namespace

} // namespace mlir::tile
