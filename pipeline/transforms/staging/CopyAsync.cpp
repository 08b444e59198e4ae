#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/transforms/Passes.h"

namespace mlir::tile {

#define GEN_PASS_DEF_COPYASYNC
#include "pipeline/transforms/Passes.h.inc"

/// The first op that puts what `load` reads into a whole buffer, or null.
static StoreSharedOp storeOf(LoadOp load) {
  StoreSharedOp first;
  for (Operation *user : load->getUsers())
    if (auto store = dyn_cast<StoreSharedOp>(user);
        store && store->getBlock() == load->getBlock() &&
        store.getBuffer().getDefiningOp<AllocOp>() && (!first || store->isBeforeInBlock(first)))
      first = store;
  return first;
}

/// Passes a row through a buffer, from which threads read it no earlier than they need it.
static StoreSharedOp stageRow(LoadOp load) {
  Operation *firstUse = load->getBlock()->getTerminator();
  for (Operation *user : load->getUsers())
    if (Operation *op = load->getBlock()->findAncestorOpInBlock(*user);
        op->isBeforeInBlock(firstUse))
      firstUse = op;
  explain(load) << "read: the producer brings this row, and threads read it from shared memory";
  ArithBuilder b(load);
  Value buffer = AllocOp::create(b, BufferType::get(load.getType()));
  b.setInsertionPoint(firstUse);
  load.replaceAllUsesWith(LoadSharedOp::create(b, buffer).getResult());
  b.setInsertionPointAfter(load);
  return StoreSharedOp::create(b, load, buffer);
}

static void copyAsync(LoadOp load, Engine engine) {
  StoreSharedOp store = storeOf(load);
  if (!store && plannedRead(load).getRole() == producerRole && load.getType().getRank() == 1)
    store = stageRow(load);
  if (!store)
    return warnOfUnmetSchedule(load, "an asynchronous copy");

  ArithBuilder b(load.getLoc(), OpBuilder::atBlockBegin(&kernelOf(load).front()));
  Value queue = QueueOp::create(b, QueueType::get(b.getContext(), engine, 1));
  b.setInsertionPoint(store);
  Value slot = b.i32(0), buffer = store.getBuffer();
  passOnSite(load, CopyAsyncOp::create(b, load.getMemref(), load.getIndices(), load.getDims(),
                                       load.getInBounds(), buffer, queue, slot,
                                       /*multicast=*/Value(), load.getOffsets(), load.getMask()));
  CommitOp::create(b, queue, slot);
  AwaitOp::create(b, queue, slot, 0, buffer);
  if (!load->hasOneUse())
    load.replaceAllUsesWith(LoadSharedOp::create(b, buffer).getResult());
  store.erase();
  load.erase();
}

namespace {
struct CopyAsyncPass : impl::CopyAsyncBase<CopyAsyncPass> {
  void runOnTileKernel() override {
    SmallVector<LoadOp> loads;
    getOperation().walk([&](LoadOp load) { loads.push_back(load); });
    for (LoadOp load : loads)
      if (std::optional<Route> route = plannedRead(load).getRoute(); route == Route::Tensor)
        copyAsync(load, Engine::Tensor);
      else if (route == Route::Threads)
        copyAsync(load, Engine::Threads);
  }
};
} // namespace

} // namespace mlir::tile
