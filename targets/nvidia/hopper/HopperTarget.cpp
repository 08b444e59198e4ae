#include "targets/nvidia/hopper/HopperTarget.h"

#include "targets/Pipelines.h"
#include "targets/nvidia/hopper/Hopper.h"
#include "targets/nvidia/hopper/Rules.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile::nvidia {

SmallVector<PassStep> HopperTarget::pipeline() const {
  PassList list;
  list.frontEnd(chip).tileKernels({"split-sums"});
  list.phase("stage").tileKernels({"stage-operands", "copy-async"});
  list.allKernels({"expand-math"}).tileKernels({"store-async"});
  list.phase("map the grid");
  list.tileKernels(
      {"longest-first", "specialize-warps", "multicast", "persist-blocks", "map-grid"});
  list.phase("pipeline");
  list.tileKernels(
      {"pipeline-loops", "overlap-products", "split-loops", "sink-waits", "settle-products"});
  list.layoutsAndAllocation().tileKernels({"take-turns", "start-early"});
  return list.backEnd("lower-to-nvvm", {"drain-panels"}).steps;
}

void HopperTarget::loadDialects(MLIRContext &context) const {
  context.loadDialect<hopper::HopperDialect>();
}

static bool isOfTensorQueue(Operation *op) {
  auto isTensorQueue = [](Type type) {
    return isa<QueueType>(type) && cast<QueueType>(type).getEngine() == Engine::Tensor;
  };
  return llvm::any_of(op->getOperandTypes(), isTensorQueue) ||
         llvm::any_of(op->getResultTypes(), isTensorQueue);
}

std::optional<LogicalResult> HopperTarget::distribute(Operation *op, Distributor &d) const {
  using Result = std::optional<LogicalResult>;
  auto common = [&] { return NvidiaTarget::distribute(op, d); };
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case<MmaAsyncOp, RolesOp, ClusterSumOp, ClusterGatherOp>(
          [&](auto op) { return distributeOp(op, d); })
      .Case([&](BarrierOp barrier) {
        return barrier.getCluster() ? Result(distributeOp(barrier, d)) : common();
      })
      .Case<MmaWaitOp, StoreAsyncOp, AwaitStoresOp, ChannelOp, AcquireOp, SendOp, ReceiveOp,
            ReleaseOp, TurnOp>([&](auto op) { return distributeOp(op, d), success(); })
      .Case([&](CopyAsyncOp copy) {
        return copy.getEngine() == Engine::Tensor ? Result(distributeOp(copy, d, reachOf(copy)))
                                                  : common();
      })
      .Case<QueueOp, CommitOp>(
          [&](auto op) { return isOfTensorQueue(op) ? Result(distributeOp(op, d)) : common(); })
      .Case([&](AwaitOp await) -> Result {
        if (isOfTensorQueue(await))
          return distributeOp(await, d), success();
        signalThreadCopies(await, d);
        return publishToWgmma(await.getBuffers(), d), success();
      })
      .Case([&](StoreSharedOp store) {
        storeMatrices(d, d.bufferOf(store.getBuffer()), d[store.getValue()]);
        return publishToWgmma(store.getBuffer(), d), success();
      })
      .Default([&](auto) { return common(); });
}

void HopperTarget::synchronizeRole(Distributor &d) const { awaitRole(d); }

void HopperTarget::addWide(ImplicitLocOpBuilder &b, Value address, ValueRange terms) const {
  hopper::AddOp::create(b, address, terms);
}

/// On a module that had an op for which `needsPtx81` holds, before that became inline PTX.
constexpr StringLiteral neededPtx81 = "hopper.needed_ptx81";

static bool needsPtx81(ModuleOp module) {
  auto check = [](Operation *op) {
    return WalkResult(failure(isa<hopper::AddOp, hopper::SendOp>(op)));
  };
  return module->hasAttr(neededPtx81) || module.walk(check).wasInterrupted();
}

PtxVersion HopperTarget::versionFor(ModuleOp module) const {
  PtxVersion common = NvidiaTarget::versionFor(module);
  return needsPtx81(module) ? std::max(common, PtxVersion{"+ptx81", "12.1"}) : common;
}

LogicalResult HopperTarget::printInlinePtx(ModuleOp module) const {
  if (needsPtx81(module))
    module->setAttr(neededPtx81, UnitAttr::get(module.getContext()));
  return success(succeeded(printHopperOps(module)) &&
                 succeeded(NvidiaTarget::printInlinePtx(module)));
}

} // namespace mlir::tile::nvidia
