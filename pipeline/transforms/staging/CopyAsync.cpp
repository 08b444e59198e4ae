#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Order.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Target.h"
#include "pipeline/transforms/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_COPYASYNC
#include "pipeline/transforms/Passes.h.inc"

static std::optional<Engine> chooseEngine(LoadOp load, const Chip &chip) {
  bool padsWithZero = matchPattern(load.getOther(), m_Zero()) ||
                      matchPattern(load.getOther(), m_PosZeroFloat()) ||
                      !llvm::is_contained(load.getInBounds(), false);
  for (auto [engine, exists] :
       {std::pair(Engine::Tensor, chip.hasTensorCopies), {Engine::Threads, chip.hasThreadCopies}}) {
    if (!exists)
      continue;
    if (Obstacle cause = whyNotAsync(load, engine)) {
      explainMiss(load.getLoc(),
                  engine == Engine::Tensor ? "not copied by the tensor engine"
                                           : "not copied by the threads in the background",
                  *cause);
      continue;
    }
    std::optional<std::string> obstacle;
    if (!padsWithZero)
      obstacle = "pad with zero";
    // The tensor engine does not see the threads' writes.
    if (!obstacle && engine == Engine::Tensor && mayFollowWrite(load))
      obstacle = "it may follow a write to the same memory; mark either memref llvm.noalias";
    if (!obstacle)
      return engine;
    explain(load) << "slower: not copied by the "
                  << (engine == Engine::Tensor ? "tensor engine" : "threads in the background")
                  << "; " << *obstacle;
  }
  return std::nullopt;
}

static void copyAsync(StoreSharedOp store, const Chip &chip) {
  // Nothing between the two may write what the copy reads, or use the buffer.
  auto load = store.getValue().getDefiningOp<LoadOp>();
  auto alloc = store.getBuffer().getDefiningOp<AllocOp>();
  if (!load || !alloc || alloc.getType().getSwizzle() || !load->hasOneUse() ||
      load->getBlock() != store->getBlock())
    return;
  for (Operation *op = load; op != store; op = op->getNextNode())
    if (findOverlappingWrite(op, load))
      return;
  std::optional<Engine> engine = chooseEngine(load, chip);
  if (!engine)
    return;

  Block &entry = store->getParentOfType<func::FuncOp>().front();
  ArithBuilder b(load.getLoc(), OpBuilder::atBlockBegin(&entry));
  Value queue = QueueOp::create(b, QueueType::get(b.getContext(), *engine, 1, 0));
  b.setInsertionPoint(store);
  Value slot = b.i32(0);
  CopyAsyncOp::create(b, load.getMemref(), load.getIndices(), load.getDims(), load.getInBounds(),
                      store.getBuffer(), queue, slot, Value());
  CommitOp::create(b, queue, slot);
  AwaitOp::create(b, queue, slot, 0, store.getBuffer());
  store.erase();
  load.erase();
}

namespace {
struct CopyAsyncPass : impl::CopyAsyncBase<CopyAsyncPass> {
  void runOnOperation() override {
    const Target *target = targetOf(getOperation());
    if (!target)
      return signalPassFailure();
    getOperation().walk([&](StoreSharedOp store) { copyAsync(store, target->chip); });
  }
};
} // namespace
} // namespace mlir::tile
