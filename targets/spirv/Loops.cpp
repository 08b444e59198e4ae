// What a GPU's Vulkan driver needs of a loop, and does not arrange for itself.
#include "pipeline/ir/Loops.h"
#include "pipeline/ir/Simt.h"
#include "targets/spirv/Lowering.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace mlir::tile::spv {

static bool ordersGlobalMemory(Operation *op) {
  return isa<simt::FenceOp>(op) || simt::writesGlobalMemory(op);
}

static bool touchesSharedMemory(Operation *op) {
  return !simt::loadsGlobalMemory(op) && !op->getNumRegions() && !isMemoryEffectFree(op);
}

/// A barrier that orders global memory waits for the loads that are under way. In a loop that
/// writes none, one before it and one after it can do that for all the others.
static void lightenBarriers(scf::ForOp loop, ArrayRef<gpu::BarrierOp> barriers) {
  for (Operation *next : {loop.getOperation(), loop->getNextNode()}) {
    OpBuilder b(next);
    gpu::BarrierOp::create(b, loop.getLoc());
  }
  for (gpu::BarrierOp barrier : barriers) {
    barrier->setAttr(onlySharedAttribute, UnitAttr::get(loop.getContext()));
    // It also keeps the next tile's loads behind the stores that free their registers. Otherwise
    // they get others, and the copy at the end of the trip waits for them.
    Operation *first = barrier;
    while (first->getPrevNode() && !containsOp(first->getPrevNode(), touchesSharedMemory))
      first = first->getPrevNode();
    barrier->moveBefore(first);
  }
}

static void hoistAddresses(scf::ForOp loop) {
  auto isAddress = [](Operation *op, Region *) {
    return isPure(op) && !op->getNumRegions() && op->getNumResults() == 1 &&
           llvm::none_of(op->getOperandTypes(), llvm::IsaPred<FloatType>) &&
           (op->getResult(0).getType().isIntOrIndex() || op->hasTrait<OpTrait::ConstantLike>());
  };
  moveLoopInvariantCode(
      loop.getLoopRegions(), [&](Value x, Region *) { return loop.isDefinedOutsideOfLoop(x); },
      isAddress, [&](Operation *op, Region *) { op->moveBefore(loop); });
}

void arrangeLoops(func::FuncOp kernel) {
  kernel.walk<WalkOrder::PreOrder>([](scf::ForOp loop) {
    SmallVector<gpu::BarrierOp> barriers;
    loop.walk([&](gpu::BarrierOp barrier) { barriers.push_back(barrier); });
    if (barriers.empty() || containsOp(loop, ordersGlobalMemory))
      return WalkResult::advance();
    lightenBarriers(loop, barriers);
    hoistAddresses(loop);
    return WalkResult::skip();
  });
}

void limitUnrolling(spirv::LoopOp loop) {
  using namespace spirv;
  auto isOwn = [&](Operation *op) {
    return isa<KHRCooperativeMatrixMulAddOp>(op) && op->getParentOfType<LoopOp>() == loop;
  };
  if (containsOp(loop, isOwn) &&
      containsOp(loop,
                 llvm::IsaPred<SelectionOp, FMulOp, FAddOp, FSubOp, KHRCooperativeMatrixLoadOp>))
    loop.setLoopControl(LoopControl::DontUnroll);
}

} // namespace mlir::tile::spv
