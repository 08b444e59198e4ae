#include "pipeline/analysis/Order.h"

#include "pipeline/analysis/Access.h"
#include "pipeline/ir/Annotations.h"

namespace mlir::tile {

AccessOrder::AccessOrder(Operation *kernel) {
  History history;
  visit(kernel, history);
}

void AccessOrder::record(AccessOpInterface access, History &history) {
  auto isByEngine = [](const SharedUse &use) { return use.agent == SharedUse::TensorEngine; };
  history[viewOf(access).getArgument()] |=
      (writesMemory(access) ? Writes : 0) | (usesBuffer(access, isByEngine) ? 0 : ByThreads);
}

void AccessOrder::visit(Operation *op, History &history) {
  if (auto access = dyn_cast<AccessOpInterface>(op)) {
    Value argument = viewOf(access).getArgument();
    for (auto [other, kinds] : history)
      if (mayOverlap(other, argument))
        followed[op] |= kinds;
    record(access, history);
    Uses &own = uses[argument];
    ++own.accesses;
    own.writes += writesMemory(access);
    own.lastPosition = positions.size();
    positions[op] = own.lastPosition;
  }
  if (!op->getNumRegions())
    return;
  // The source's own roles stand in the grid, and may run in any order. A producer, which stands
  // outside it, was given only reads that follow no write.
  bool isUnordered = isa<RolesOp>(op) && !isa<func::FuncOp>(op->getParentOp());
  if (isUnordered || (isa<LoopLikeOpInterface>(op) && !op->hasAttr(attr::independent)))
    op->walk([&](AccessOpInterface access) { record(access, history); });
  // One side of a branch does not follow the other.
  const History before = history;
  for (Region &region : op->getRegions()) {
    History inside = before;
    for (Operation &nested : region.getOps())
      visit(&nested, inside);
    for (auto [argument, kinds] : inside)
      history[argument] |= kinds;
  }
}

bool AccessOrder::mayBeDisturbed(AccessOpInterface write) const {
  Value own = viewOf(write).getArgument();
  // Roles run side by side, so any of their reads may come later.
  bool isInRole = write->getParentOfType<RolesOp>();
  return llvm::any_of(uses, [&](const auto &entry) {
    auto [argument, all] = entry;
    unsigned itself = argument == own;
    return mayOverlap(argument, own) && ((isInRole ? all.accesses : all.writes) > itself ||
                                         all.lastPosition > positions.at(write));
  });
}

} // namespace mlir::tile
