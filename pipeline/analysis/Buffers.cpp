#include "pipeline/analysis/Buffers.h"

#include "pipeline/analysis/Ties.h"

namespace mlir::tile {

SmallVector<Value> originsOf(Value buffer) {
  Operation *op = buffer.getDefiningOp();
  if (isBufferView(op))
    return {op->getOperand(0)};
  for (const Tie &tie : allTiesOf(op ? op : buffer.getParentBlock()->getParentOp()))
    if (llvm::is_contained(tie.values, buffer))
      return llvm::map_to_vector(tie.sources, [](OpOperand *source) { return source->get(); });
  return {};
}

SmallVector<AllocOp> allocationsOf(Value buffer) {
  llvm::SmallSetVector<Value, 8> found;
  SmallVector<AllocOp> allocations;
  found.insert(buffer);
  for (size_t next = 0; next < found.size(); ++next)
    if (auto alloc = found[next].getDefiningOp<AllocOp>())
      allocations.push_back(alloc);
    else
      found.insert_range(originsOf(found[next]));
  return allocations;
}

Value wholeOf(Value buffer) {
  while (isBufferView(buffer.getDefiningOp()) && !buffer.getDefiningOp<SlotOp>())
    buffer = buffer.getDefiningOp()->getOperand(0);
  return buffer;
}

SmallVector<Operation *> accessesOf(AllocOp alloc) {
  llvm::SmallSetVector<Value, 8> aliases;
  SmallVector<Operation *> accesses;
  aliases.insert(alloc);
  for (size_t next = 0; next < aliases.size(); ++next)
    for (OpOperand &use : aliases[next].getUses()) {
      Operation *user = use.getOwner();
      bool passes = isBufferView(user) && (aliases.insert(user->getResult(0)), true);
      for (const Tie &tie :
           allTiesOf(user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user))
        if (llvm::is_contained(tie.sources, &use))
          aliases.insert_range(tie.values), passes = true;
      if (!passes)
        accesses.push_back(user);
    }
  return accesses;
}

} // namespace mlir::tile
