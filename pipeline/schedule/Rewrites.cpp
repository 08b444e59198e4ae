#include "pipeline/schedule/Rewrites.h"

#include "pipeline/ir/Annotations.h"

namespace mlir::tile {

static BoolAttr switchOf(ScheduleAttr schedule, Rewrite rewrite) {
  return rewrite == Rewrite::SplitRows ? schedule.getSplitRows() : schedule.getSharedBins();
}

bool allowsRewrite(func::FuncOp kernel, Rewrite rewrite, bool addsAccesses) {
  ScheduleAttr given = scheduleOrEmpty(kernel);
  if (BoolAttr wanted = switchOf(given, rewrite))
    return isOn(wanted);
  return !addsAccesses || (given.getReads().empty() && given.getWrites().empty());
}

LogicalResult settleRewrite(func::FuncOp kernel, Rewrite rewrite, bool isMade) {
  ScheduleAttr given = scheduleOrEmpty(kernel);
  bool isOfRows = rewrite == Rewrite::SplitRows;
  if (!isMade && isOn(switchOf(given, rewrite)))
    return kernel.emitError() << "the schedule asks for "
                              << (isOfRows ? "split_rows" : "shared_bins")
                              << " = true, and this kernel has no "
                              << (isOfRows ? "row that can be split"
                                           : "histogram that can be shared")
                              << "; leave it out";
  if (!isMade)
    return success();
  Builder b(kernel);
  BoolAttr on = b.getBoolAttr(true);
  attr::schedule.set(
      kernel, b.getAttr<ScheduleAttr>(given.getRoles(), given.getProducts(), given.getReads(),
                                      given.getWrites(), given.getGrid(), given.getSplitLoops(),
                                      given.getBlocksPerSm(), given.getSharedBytes(),
                                      isOfRows ? on : given.getSplitRows(),
                                      isOfRows ? given.getSharedBins() : on, given.getVariants()));
  return success();
}

bool managesSharedMemory(func::FuncOp kernel) {
  auto check = [](Operation *op) {
    auto memory = dyn_cast<MemoryOp>(op);
    return WalkResult(
        failure(memory ? memory.getSpace() == Space::Shared
                       : isa<SharedOwnerOpInterface, SharedUserOpInterface, RolesOp>(op)));
  };
  return kernel.walk(check).wasInterrupted();
}

} // namespace mlir::tile
