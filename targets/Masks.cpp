#include "targets/Masks.h"

#include "pipeline/ir/Simt.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

static void branch(Operation *op, Value mask, ValueRange others) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto guard = scf::IfOp::create(b, op->getResultTypes(), mask, true, !others.empty());
  op->replaceAllUsesWith(guard);
  op->moveBefore(guard.thenBlock(), guard.thenBlock()->end());
  b.setInsertionPointAfter(op);
  scf::YieldOp::create(b, op->getResults());
  if (others.empty())
    return;
  b.setInsertionPointToStart(guard.elseBlock());
  scf::YieldOp::create(b, others);
}

void branchOnMasks(Operation *root) {
  root->walk([](Operation *op) {
    if (auto load = dyn_cast<simt::LoadOp>(op); load && load.getMask()) {
      branch(op, load.getMask(), load.getOthers());
      load.getOthersMutable().clear();
      load.getMaskMutable().clear();
    } else if (auto store = dyn_cast<simt::StoreOp>(op); store && store.getMask()) {
      branch(op, store.getMask(), {});
      store.getMaskMutable().clear();
    }
  });
}

} // namespace mlir::tile
