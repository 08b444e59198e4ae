#include "pipeline/frontend/triton/Roots.h"

#include "pipeline/ir/Tile.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace mlir::tile::tt {

static bool isPointer(Value value) { return pointsToMemory(value.getType()); }

void Roots::join(Value x, Value y) {
  if (isPointer(x) && isPointer(y))
    classes.unionSets(x, y);
}

void Roots::joinFlowsOf(Operation *op) {
  if (auto branch = dyn_cast<RegionBranchOpInterface>(op)) {
    RegionBranchSuccessorMapping flows;
    branch.getSuccessorOperandInputMapping(flows);
    for (const auto &[source, destinations] : flows)
      for (Value destination : destinations)
        join(source->get(), destination);
    return;
  }
  for (Value result : op->getResults())
    for (Value operand : op->getOperands())
      join(result, operand);
}

Roots::Roots(func::FuncOp kernel) {
  SmallVector<Value> pointers;
  auto add = [&](Value value) {
    if (!isPointer(value))
      return;
    pointers.push_back(value);
    classes.insert(value);
  };
  kernel.walk([&](Operation *op) {
    llvm::for_each(op->getResults(), add);
    for (Region &region : op->getRegions())
      llvm::for_each(region.getArguments(), add);
    joinFlowsOf(op);
  });

  std::optional<unsigned> first;
  for (BlockArgument argument : llvm::make_filter_range(kernel.getArguments(), isPointer)) {
    first = first.value_or(argument.getArgNumber());
    roots.try_emplace(classes.getLeaderValue(argument), argument.getArgNumber());
  }
  for (Value pointer : pointers) {
    Value leader = classes.getLeaderValue(pointer);
    if (llvm::any_of(
            pointer.getUsers(),
            llvm::IsaPred<StoreOp, AtomicOp, ExchangeOp, WriteBoxOp, UpdateBoxOp, ToAddressOp>))
      written.insert(leader);
    Type element = getElementTypeOrSelf(valueTypeOf(pointer.getType()));
    if (first && element.isIntOrFloat()) {
      unsigned &bytes = widest[roots.try_emplace(leader, *first).first->second];
      bytes = std::max(bytes, storageBytes(element));
    }
  }
}

std::optional<unsigned> Roots::of(Value pointer) const {
  auto found = roots.find(classes.getLeaderValue(pointer));
  return found == roots.end() ? std::nullopt : std::optional(found->second);
}

bool Roots::mayBeWrittenIndirectly(BlockArgument argument) const {
  return written.contains(classes.getLeaderValue(argument));
}

} // namespace mlir::tile::tt
