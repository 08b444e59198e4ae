#include "pipeline/transforms/roles/ProducerSlice.h"

#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Dependences.h"
#include "pipeline/analysis/Order.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

std::optional<std::string> ProducerSlice::add(CopyAsyncOp copy) {
  auto kernel = copy->getParentOfType<func::FuncOp>();
  if (mayFollowWrite(copy))
    return "it may follow a write to the same memory; mark either memref llvm.noalias";
  SmallVector<Value> roots = copy.getIndices();
  roots.push_back(copy.getMemref());
  SmallVector<Operation *> path{copy};
  for (Operation *op = copy->getParentOp(); op != kernel; op = op->getParentOp()) {
    if (isa<scf::WhileOp>(op))
      return "it stands in an scf.while; use an scf.for";
    path.push_back(op);
    llvm::append_range(roots,
                       isa<scf::ForOp>(op) ? op->getOperands().take_front(3) : op->getOperands());
  }
  llvm::SetVector<Value> sources = sourcesOf(roots);
  for (Value source : sources) {
    Operation *op = source.getDefiningOp();
    if (isTile(source) && shapeOf(source).indexBits())
      return "its address, or a loop or branch around it, depends on a tile";
    if (auto load = dyn_cast_if_present<LoadOp>(op); load && findOverlappingWrite(kernel, load))
      return "it depends on memory that the kernel may write; mark that memref llvm.noalias";
    if (op && !isa<LoadOp, scf::ForOp, scf::IfOp>(op) && (op->getNumRegions() || !isPure(op)))
      return "it depends on an atomic, or on an scf.while";
  }
  needed.insert_range(sources);
  around.insert_range(path);
  return std::nullopt;
}

void ProducerSlice::clone(Block &block, OpBuilder &b, IRMapping &values,
                          CopyCloner cloneCopy) const {
  for (Operation &op : block) {
    SmallVector<unsigned> kept;
    auto loop = dyn_cast<scf::ForOp>(op);
    for (OpResult result : op.getResults())
      if (needed.contains(result) ||
          (loop && needed.contains(loop.getTiedLoopRegionIterArg(result))))
        kept.push_back(result.getResultNumber());
    if ((kept.empty() && !around.contains(&op)) ||
        (op.getNumResults() && values.contains(op.getResult(0))))
      continue;
    if (!op.getNumRegions()) {
      isa<CopyAsyncOp>(op) ? cloneCopy(b, cast<CopyAsyncOp>(op), values)
                           : void(b.clone(op, values));
      continue;
    }

    // A loop or a branch keeps only those of its results that are needed.
    auto keptOf = [&](ValueRange all, size_t fixed = 0) {
      SmallVector<Value> some = all.take_front(fixed);
      for (unsigned number : kept)
        some.push_back(all[fixed + number]);
      return some;
    };
    auto mapped = [&](ValueRange some) {
      return llvm::map_to_vector(some, [&](Value x) { return values.lookupOrDefault(x); });
    };
    SmallVector<Value> results = keptOf(op.getResults());
    OperationState state(op.getLoc(), op.getName(),
                         mapped(loop ? keptOf(op.getOperands(), 3) : op.getOperands()),
                         ValueRange(results).getTypes(), op.getAttrs());
    llvm::for_each(op.getRegions(), [&](Region &) { state.addRegion(); });
    Operation *made = b.create(state);
    for (auto [from, to] : llvm::zip(op.getRegions(), made->getRegions())) {
      if (from.empty())
        continue;
      OpBuilder::InsertionGuard restore(b);
      Block *body = b.createBlock(&to);
      for (Value argument : loop ? keptOf(from.getArguments(), 1)
                                 : SmallVector<Value>(from.args_begin(), from.args_end()))
        values.map(argument, body->addArgument(argument.getType(), argument.getLoc()));
      clone(from.front(), b, values, cloneCopy);
      if (!isa<GridOp>(op))
        scf::YieldOp::create(b, op.getLoc(), mapped(keptOf(from.front().back().getOperands())));
    }
    values.map(results, made->getResults());
  }
}

} // namespace mlir::tile
