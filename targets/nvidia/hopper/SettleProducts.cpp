#include "pipeline/analysis/Buffers.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Schedule.h"
#include "targets/nvidia/hopper/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

#define GEN_PASS_DEF_SETTLEPRODUCTS
#include "targets/nvidia/hopper/Passes.h.inc"

static void settle(scf::ForOp loop) {
  SmallVector<Value> running, read;
  for (auto [result, next] : llvm::zip(loop.getResults(), loop.getYieldedValues()))
    if (auto wait = next.getDefiningOp<MmaWaitOp>(); wait && wait.getPending()) {
      running.push_back(result);
      for (Value buffer : wait.getBuffers())
        for (AllocOp alloc : allocationsOf(buffer))
          if (!loop->isAncestor(alloc))
            read.push_back(alloc);
    }
  if (running.empty())
    return;
  ArithBuilder b(loop);
  Value low = loop.getLowerBound(), high = loop.getUpperBound();
  auto runs = scf::IfOp::create(b, loop.getResultTypes(),
                                loop.getUnsignedCmp() ? b.ltUnsigned(low, high) : b.lt(low, high),
                                true, true);
  loop.replaceAllUsesWith(runs);
  b.setInsertionPointToStart(runs.elseBlock());
  // A team passes its turn before it waits.
  auto turn = dyn_cast<TurnOp>(loop->getNextNode());
  if (turn)
    b.clone(*turn);
  scf::YieldOp::create(b, loop.getInitArgs());
  loop->moveBefore(runs.thenBlock(), runs.thenBlock()->end());
  if (turn)
    turn->moveAfter(loop);
  b.setInsertionPointToEnd(runs.thenBlock());
  auto wait = MmaWaitOp::create(b, ValueRange(running).getTypes(), running, 0, read);
  scf::YieldOp::create(b, loop.getResults());
  for (auto [acc, done] : llvm::zip(running, wait.getResults()))
    acc.replaceAllUsesExcept(done, wait);
}

namespace {
struct SettleProductsPass : impl::SettleProductsBase<SettleProductsPass> {
  void runOnTileKernel() override {
    SmallVector<scf::ForOp> loops;
    getOperation().walk([&](scf::ForOp loop) { loops.push_back(loop); });
    llvm::for_each(loops, settle);
  }
};
} // namespace

} // namespace mlir::tile
