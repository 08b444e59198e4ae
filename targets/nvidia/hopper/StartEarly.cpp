#include "targets/nvidia/hopper/Passes.h"

namespace mlir::tile {

#define GEN_PASS_DEF_STARTEARLY
#include "targets/nvidia/hopper/Passes.h.inc"

/// Whether `op` does nothing that another launch could see or affect.
static bool isSetUp(Operation &op) {
  return !op.hasTrait<OpTrait::IsTerminator>() &&
         (isMemoryEffectFree(&op) ||
          isa<SharedOwnerOpInterface, LaunchOp, ClusterOp, RequireOp>(op));
}

/// Tensor memory belongs to the SM, so the earlier launch could be left waiting for it.
static bool takesTensorMemory(Operation &op) {
  return isa<SharedOwnerOpInterface>(op) && !isa<TileDialect>(op.getDialect());
}

namespace {
struct StartEarlyPass : impl::StartEarlyBase<StartEarlyPass> {
  void runOnTileKernel() override {
    func::FuncOp kernel = getOperation();
    // A block with nothing to do waits too. If none did, this launch could end before the earlier
    // one, and the next would wait for neither.
    Operation *first = &*llvm::find_if_not(kernel.front(), isSetUp);
    ImplicitLocOpBuilder b(
        kernel.getLoc(),
        &*std::find_if(kernel.front().begin(), first->getIterator(), takesTensorMemory));
    NVVM::GriddepcontrolOp::create(b, NVVM::GridDepActionKind::wait);
    b.setInsertionPoint(first);
    NVVM::GriddepcontrolOp::create(b, NVVM::GridDepActionKind::launch_dependents);
    attr::startsEarly.set(kernel, b.getUnitAttr());
  }
};
} // namespace

} // namespace mlir::tile
