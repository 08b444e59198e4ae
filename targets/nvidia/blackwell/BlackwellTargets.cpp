#include "targets/nvidia/blackwell/BlackwellTargets.h"

#include "pipeline/ir/Loops.h"
#include "targets/Pipelines.h"
#include "targets/nvidia/blackwell/Rules.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile::nvidia {

SmallVector<PassStep> Sm100Target::pipeline() const {
  PassList list;
  list.frontEnd(chip).tileKernels({"split-sums"});
  list.phase("stage").tileKernels({"stage-operands", "copy-async"});
  list.allKernels({"expand-math"}).tileKernels({"store-async"});
  list.phase("map the grid");
  list.tileKernels({"longest-first", "specialize-warps", "multiply-apart", "pair-blocks",
                    "multicast", "persist-blocks", "map-grid"});
  list.phase("pipeline");
  list.tileKernels(
      {"pipeline-loops", "overlap-products", "split-loops", "sink-waits", "place-sums"});
  list.layoutsAndAllocation().tileKernels({"allocate-tensor-memory", "start-early"});
  return list.backEnd("lower-to-nvvm").steps;
}

std::optional<LogicalResult> Sm100Target::distribute(Operation *op, Distributor &d) const {
  using Result = std::optional<LogicalResult>;
  auto asOnHopper = [&] { return HopperTarget::distribute(op, d); };
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case<blackwell::MemoryOp, blackwell::AllocOp, blackwell::LoadOp, blackwell::StoreOp,
            blackwell::MmaOp>([&](auto op) { return distributeOp(op, d); })
      .Case<blackwell::FreeOp, blackwell::SlotOp, blackwell::WaitOp>(
          [&](auto op) { return distributeOp(op, d), success(); })
      .Case<SendOp, ReleaseOp>(
          [&](auto op) { return distributeSignal(op, d) ? Result(success()) : asOnHopper(); })
      .Case<MmaAsyncOp, MmaWaitOp>([](auto) { return Result(); })
      .Default([&](auto) { return asOnHopper(); });
}

CopyReach Sm100Target::reachOf(CopyAsyncOp copy) const {
  return blackwell::isPaired(copy) ? CopyReach::Pair : CopyReach::Cluster;
}

/// LLVM spells the stretch of scales as `.block32`.
PtxVersion Sm100Target::versionFor(ModuleOp module) const {
  return containsOp(module, llvm::IsaPred<NVVM::Tcgen05MMABlockScaleOp>)
             ? PtxVersion{"+ptx88", "12.9"}
             : HopperTarget::versionFor(module);
}

SmallVector<PassStep> Sm120Target::pipeline() const {
  PassList list;
  list.frontEnd(chip).tileKernels({"split-sums"});
  list.phase("stage").tileKernels({"stage-operands", "copy-async"}).allKernels({"expand-math"});
  list.phase("map the grid");
  list.tileKernels({"longest-first", "specialize-warps", "persist-blocks", "map-grid"});
  list.phase("pipeline").tileKernels({"pipeline-loops", "split-loops"});
  list.layoutsAndAllocation().tileKernels({"start-early"});
  return list.backEnd("lower-to-nvvm").steps;
}

} // namespace mlir::tile::nvidia
