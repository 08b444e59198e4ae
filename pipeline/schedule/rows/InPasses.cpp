// One block loops over the parts of the long rows. A *sink* is a long op that has a short result or
// none. Each loop makes as many sinks as it can, and computes anew all the long values that they
// need.
#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Combining.h"
#include "pipeline/schedule/rows/LongRows.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

Obstacle whyNotInPasses(const LongRows &rows) {
  SmallVector<AccessOpInterface> all, writes;
  rows.grid.walk([&](AccessOpInterface access) {
    all.push_back(access);
    if (writesMemory(access))
      writes.push_back(access);
  });
  // A row may be written where it was read, by the last op that needs it.
  Operation *last = nullptr;
  for (Operation &op : rows.grid.getOps())
    last = rows.isLong(&op) && !isa<CheckIndicesOp>(op) ? &op : last;
  for (AccessOpInterface write : writes)
    for (AccessOpInterface other : all)
      if (other != write && (rows.isLong(write) || rows.isLong(other)) &&
          mayOverlap(viewOf(write).getArgument(), viewOf(other).getArgument()) &&
          (write != last || conflictAcrossParts(write, other, rows)))
        return obstacle(RemarkId::RereadRow,
                        "a write may overlap what each pass would read again; mark the "
                        "memrefs that are written llvm.noalias");
  return std::nullopt;
}

/// Builds, at `b`, the loop that makes these sinks.
static void buildPass(ArithBuilder b, ArrayRef<Operation *> sinks, const LongRows &rows) {
  SmallVector<ReduceOp> reductions;
  SmallVector<Value> identities;
  for (Operation *sink : sinks)
    if (auto reduction = dyn_cast<ReduceOp>(sink)) {
      reductions.push_back(reduction);
      identities.push_back(identityOf(b, reduction.getKind(), reduction.getType()));
    }
  auto body = [&](OpBuilder &builder, Location loc, Value start, ValueRange totals) {
    ArithBuilder inside(loc, builder);
    IRMapping parts;
    // A write comes after the reductions, which may read the row that it replaces.
    SmallVector<Value> next;
    for (auto [reduction, total] : llvm::zip(reductions, totals))
      next.push_back(combine(inside, reduction.getKind(), total,
                             rows.buildPart(inside, reduction, start, parts)->getResult(0)));
    for (Operation *sink : sinks)
      if (!isa<ReduceOp>(sink))
        rows.buildPart(inside, sink, start, parts);
    scf::YieldOp::create(inside, next);
  };
  b.setLoc(sinks.front()->getLoc());
  auto loop = scf::ForOp::create(b, b.index(0), b.index(rows.length), b.index(rows.partLength),
                                 identities, body);
  for (auto [reduction, total] : llvm::zip(reductions, loop.getResults()))
    reduction.replaceAllUsesWith(total);
}

unsigned splitIntoPasses(const LongRows &rows) {
  SmallVector<Operation *> sinks, delayed; // The latter are arithmetic on the sinks' results.
  DenseSet<Operation *> pending;
  unsigned passes = 0;
  auto finishPass = [&](ArithBuilder b) {
    buildPass(b, sinks, rows);
    for (Operation *op : delayed)
      op->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
    sinks.clear(), delayed.clear(), pending.clear();
    ++passes;
  };
  auto needsPending = [&](Operation *op) {
    auto isPending = [&](Value x) { return pending.contains(x.getDefiningOp()); };
    return WalkResult(failure(llvm::any_of(op->getOperands(), isPending)));
  };
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(rows.grid.getOps()))) {
    bool isSink = rows.isLong(op) && (rows.reducesRows(op) || !op->getNumResults());
    bool waits = op->walk(needsPending).wasInterrupted();
    if (waits && (isSink || !isMemoryEffectFree(op)))
      finishPass(ArithBuilder(op));
    else if (waits)
      delayed.push_back(op), pending.insert(op);
    if (isSink)
      sinks.push_back(op), pending.insert(op);
  }
  if (!sinks.empty())
    finishPass(ArithBuilder(rows.grid.getLoc(), OpBuilder::atBlockEnd(rows.grid.getBody())));
  rows.erase();
  return passes;
}

} // namespace mlir::tile
