#include "pipeline/analysis/Fetch.h"

namespace mlir::tile {

std::optional<Fetch> Fetch::match(Operation *op) {
  auto copy = dyn_cast<CopyAsyncOp>(op);
  auto commit = dyn_cast_if_present<CommitOp>(copy ? copy->getNextNode() : nullptr);
  auto await = dyn_cast_if_present<AwaitOp>(commit ? commit->getNextNode() : nullptr);
  if (!await || !llvm::hasNItems(copy.getQueue().getUses(), 3) ||
      await.getQueue() != copy.getQueue())
    return std::nullopt;
  auto alloc = copy.getBuffer().getDefiningOp<AllocOp>();
  if (!alloc || alloc->getBlock() != op->getBlock() || alloc.getType().getSlots() > 1)
    return std::nullopt;
  return Fetch{copy, commit, await};
}

void Fetch::erase() {
  Operation *queue = copy.getQueue().getDefiningOp();
  for (Operation *op : std::initializer_list<Operation *>{await, commit, copy, queue})
    op->erase();
}

} // namespace mlir::tile
