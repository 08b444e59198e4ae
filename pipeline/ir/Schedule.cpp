#include "pipeline/ir/Schedule.h"

#include "pipeline/ir/Annotations.h"

namespace mlir::tile {

LogicalResult ScheduleAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                   ArrayRef<RoleAttr> roles, ArrayRef<ProductAttr>,
                                   ArrayRef<ReadAttr> reads, ArrayRef<WriteAttr>, OrderAttr grid,
                                   BoolAttr, std::optional<unsigned> blocksPerSm,
                                   std::optional<unsigned>, BoolAttr, BoolAttr, BoolAttr,
                                   BoolAttr) {
  constexpr unsigned mostCount = 1024;
  auto isOutside = [](std::optional<unsigned> x, unsigned most) { return x && (!*x || *x > most); };
  if (llvm::any_of(reads, [&](ReadAttr read) { return isOutside(read.getStages(), maxStages); }))
    return emitError() << "a read has 1 to " << maxStages << " stages";
  if (llvm::any_of(roles, [&](RoleAttr role) { return isOutside(role.getWarps(), mostCount); }) ||
      isOutside(blocksPerSm, mostCount) || (grid && isOutside(grid.getBandRows(), mostCount)))
    return emitError() << "warps, band_rows and blocks_per_sm are from 1 to " << mostCount;
  if (grid && isOutside(grid.getSumBlocks(), mostCount))
    return emitError() << "sum_blocks is from 1 to " << mostCount;
  return success();
}

ScheduleAttr scheduleOf(Operation *op) { return attr::schedule.on(kernelOf(op)); }

ScheduleAttr scheduleOrEmpty(Operation *op) {
  ScheduleAttr schedule = scheduleOf(op);
  return schedule
             ? schedule
             : ScheduleAttr::get(op->getContext(), {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {});
}

bool fixesChoices(ScheduleAttr schedule) {
  return schedule != ScheduleAttr::get(schedule.getContext(), {}, {}, {}, {}, {}, {}, {}, {},
                                       schedule.getSplitRows(), schedule.getSharedBins(),
                                       schedule.getStencil(), schedule.getVariants());
}

template <typename Entry>
static Entry entryOf(Operation *op, ArrayRef<Entry> (ScheduleAttr::*list)() const, Entry absent) {
  ScheduleAttr schedule = scheduleOf(op);
  std::optional<int64_t> site = getInteger(op, attr::site);
  return schedule && site && size_t(*site) < (schedule.*list)().size() ? (schedule.*list)()[*site]
                                                                       : absent;
}

ProductAttr plannedProduct(Operation *op) {
  return entryOf(op, &ScheduleAttr::getProducts, ProductAttr::get(op->getContext(), {}, {}, {}));
}

ReadAttr plannedRead(Operation *op) {
  return entryOf(op, &ScheduleAttr::getReads,
                 ReadAttr::get(op->getContext(), {}, {}, {}, {}, {}, {}));
}

WriteAttr plannedWrite(Operation *op) {
  return entryOf(op, &ScheduleAttr::getWrites, WriteAttr::get(op->getContext(), {}, {}));
}

OrderAttr plannedOrder(Operation *op) {
  ScheduleAttr schedule = scheduleOf(op);
  return schedule && schedule.getGrid() ? schedule.getGrid()
                                        : OrderAttr::get(op->getContext(), {}, {}, {}, {});
}

void passOnSite(Operation *from, Operation *to) {
  if (IntegerAttr site = attr::site.on(from))
    attr::site.set(to, site);
}

void warnOfUnmetSchedule(Operation *op, const Twine &what) {
  op->emitWarning() << "the schedule asks for " << what << ", which this IR does not allow; change "
                    << "schedules and disable passes before choose-warps has run";
}

Region *roleAround(Operation *op) {
  Region *region = op->getParentRegion();
  while (region && !isa<RolesOp>(region->getParentOp()))
    region = region->getParentRegion();
  return region;
}

unsigned teamsAt(Operation *op) {
  Region *role = roleAround(op);
  return role ? cast<RolesOp>(role->getParentOp()).getRole(role->getRegionNumber()).countTeams()
              : 1;
}

} // namespace mlir::tile
