#include "pipeline/transforms/roles/CloneSlice.h"

#include "pipeline/ir/Annotations.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

void cloneSlice(const ProducerSlice &slice, Block &block, OpBuilder &b, IRMapping &values,
                CopyCloner cloneCopy) {
  for (Operation &op : block) {
    SmallVector<unsigned> kept;
    auto loop = dyn_cast<scf::ForOp>(op);
    for (OpResult result : op.getResults())
      if (slice.needs(result) || (loop && slice.needs(loop.getTiedLoopRegionIterArg(result))))
        kept.push_back(result.getResultNumber());
    if ((kept.empty() && !slice.surrounds(&op)) ||
        (op.getNumResults() && values.contains(op.getResult(0))))
      continue;
    if (auto copy = dyn_cast<CopyAsyncOp>(op)) {
      cloneCopy(b, copy);
      continue;
    }
    if (!isa<GridOp, scf::ForOp, scf::IfOp>(op)) {
      b.clone(op, values)->removeAttr(attr::site);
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
      cloneSlice(slice, from.front(), b, values, cloneCopy);
      if (!isa<GridOp>(op))
        scf::YieldOp::create(b, op.getLoc(), mapped(keptOf(from.front().back().getOperands())));
    }
    values.map(results, made->getResults());
  }
}

} // namespace mlir::tile
