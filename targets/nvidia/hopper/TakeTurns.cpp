#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/ir/Target.h"
#include "targets/nvidia/hopper/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

#define GEN_PASS_DEF_TAKETURNS
#include "targets/nvidia/hopper/Passes.h.inc"

/// The next product, if it starts with no wait for a product or for the other warpgroup between.
static MmaAsyncOp successorOf(MmaAsyncOp product) {
  for (Operation *op = product->getNextNode(); op && !op->getNumRegions(); op = op->getNextNode()) {
    auto user = dyn_cast<SharedUserOpInterface>(op);
    if (isa<MmaAsyncOp, MmaWaitOp>(op) || (user && user.synchronizes()))
      return dyn_cast<MmaAsyncOp>(op);
  }
  return nullptr;
}

static bool takeTurns(scf::ForOp loop) {
  auto products = llvm::to_vector(loop.getOps<MmaAsyncOp>());
  if (products.size() != 2 || !isOn(plannedProduct(products[1]).getTurns()))
    return false;
  // A warpgroup that holds the turn must not wait for the other. Where layouts have put a barrier
  // between the products, that keeps the two in step instead.
  if (successorOf(products[0]) != products[1])
    return false;
  OpBuilder b(products[0]);
  TurnOp::create(b, products[0].getLoc(), Turn::Take, ValueRange());
  b.setInsertionPointAfter(products[1]);
  TurnOp::create(b, products[1].getLoc(), Turn::Pass, ValueRange());
  explain(loop) << "loop: the two warpgroups take turns at the matrix units";
  return true;
}

namespace {
struct TakeTurnsPass : impl::TakeTurnsBase<TakeTurnsPass> {
  void runOnTileKernel() override {
    for (RolesOp roles : getOperation().getOps<RolesOp>()) {
      bool any = false;
      roles.getRegion(0).walk([&](scf::ForOp loop) { any |= takeTurns(loop); });
      if (auto b = OpBuilder::atBlockBegin(&roles.getRegion(0).front()); any)
        TurnOp::create(b, roles.getLoc(), Turn::Begin, ValueRange());
    }
  }
};
} // namespace

} // namespace mlir::tile
