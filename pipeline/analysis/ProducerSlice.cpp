#include "pipeline/analysis/ProducerSlice.h"

#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Dependences.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/ir/Annotations.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

bool ProducerSlice::mayBeWritten(LoadOp load) {
  auto [entry, isNew] = written.try_emplace(viewOf(load).getArgument());
  if (isNew)
    entry->second = findOverlappingWrite(kernelOf(load), load);
  return entry->second;
}

/// Whether each thread can compute its own elements of the op's result, in any layout.
static bool needsNoExchange(Operation *op) {
  return isElementwise(op) || sourceIndexOf(op) ||
         isa<arith::ConstantOp, vector::StepOp, vector::BroadcastOp, vector::FromElementsOp, LoadOp,
             scf::ForOp, scf::IfOp>(op);
}

/// What keeps a producer from computing `source`, given what that is computed from.
Obstacle ProducerSlice::whyUnavailable(Value source, Engine engine) {
  Operation *op = source.getDefiningOp();
  if (engine == Engine::Tensor && hasManyElements(source))
    return obstacle(RemarkId::ProducerAddress,
                    "its address, or a loop or branch around it, depends on a tile; use scalars");
  if (engine == Engine::Threads && op && !needsNoExchange(op) &&
      (hasManyElements(source) || llvm::any_of(op->getOperands(), hasManyElements)))
    return obstacle(RemarkId::ProducerAddress,
                    "it depends on " + op->getName().getStringRef() +
                        ", in which threads work together; use scalars, or elementwise arithmetic");
  if (auto load = dyn_cast_if_present<LoadOp>(op))
    return mayBeWritten(load) ? obstacle(RemarkId::ProducerTable,
                                         "it depends on memory that the kernel may write; "
                                         "mark that memref llvm.noalias")
                              : Obstacle();
  if (op && !isa<scf::ForOp, scf::IfOp>(op) && !isMemoryEffectFree(op))
    return obstacle(RemarkId::ProducerAddress,
                    "it depends on " + op->getName().getStringRef() +
                        ", which has side effects and cannot run twice; use plain scalars");
  return std::nullopt;
}

Obstacle ProducerSlice::add(AccessOpInterface read, Engine engine) {
  return add(read, placeOf(read), engine);
}

Obstacle ProducerSlice::add(Operation *added, SmallVector<Value> roots, Engine engine) {
  SmallVector<Operation *> path{added};
  for (Operation *op = added->getParentOp(); !isa<func::FuncOp>(op); op = op->getParentOp()) {
    if (isa<scf::WhileOp>(op))
      return obstacle(RemarkId::ProducerWhile, "it stands in an scf.while; use an scf.for");
    path.push_back(op);
    llvm::append_range(roots,
                       isa<scf::ForOp>(op) ? op->getOperands().take_front(3) : op->getOperands());
  }
  llvm::SetVector<Value> sources = sourcesOf(roots);
  for (Value source : sources)
    if (Obstacle found = needs(source) ? Obstacle() : whyUnavailable(source, engine))
      return found;
  needed.insert_range(sources);
  around.insert_range(path);
  return std::nullopt;
}

} // namespace mlir::tile
