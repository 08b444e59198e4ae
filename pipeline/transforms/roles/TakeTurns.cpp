#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Target.h"
#include "pipeline/transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

#define GEN_PASS_DEF_TAKETURNS
#include "pipeline/transforms/Passes.h.inc"

/// The next product, if it starts with no wait for a product or for the other warpgroup between.
static MmaAsyncOp successorOf(MmaAsyncOp product) {
  for (Operation *op = product->getNextNode(); op && !op->getNumRegions(); op = op->getNextNode()) {
    auto conversion = dyn_cast<ConvertLayoutOp>(op);
    if (isa<MmaAsyncOp, MmaWaitOp, BarrierOp>(op) || (conversion && conversion.getScratch()))
      return dyn_cast<MmaAsyncOp>(op);
  }
  return nullptr;
}

static bool takeTurns(scf::ForOp loop) {
  auto products = llvm::to_vector(loop.getOps<MmaAsyncOp>());
  if (products.size() != 2 || successorOf(products[0]) != products[1])
    return false;
  OpBuilder b(products[0]);
  TurnOp::create(b, products[0].getLoc(), Turn::Take);
  b.setInsertionPointAfter(products[1]);
  TurnOp::create(b, products[1].getLoc(), Turn::Pass);
  explain(loop) << "loop: the two warpgroups take turns at the matrix units";
  return true;
}

namespace {
struct TakeTurnsPass : impl::TakeTurnsBase<TakeTurnsPass> {
  void runOnOperation() override {
    FailureOr<BlockShape> block = blockOf(getOperation());
    if (failed(block))
      return signalPassFailure();
    for (RolesOp roles : getOperation().getOps<RolesOp>()) {
      bool any = false;
      if (block->warpBits == warpgroupBits + 1)
        roles.getConsumers().walk([&](scf::ForOp loop) { any |= takeTurns(loop); });
      if (auto b = OpBuilder::atBlockBegin(&roles.getConsumers().front()); any)
        TurnOp::create(b, roles.getLoc(), Turn::Begin);
    }
  }
};
} // namespace

} // namespace mlir::tile
