// An exchange that only some threads reach is moved out of its branches: what comes before it gets
// a branch of its own.

#include "pipeline/analysis/Combining.h"
#include "pipeline/frontend/threads/Collectives.h"
#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/GPU/Utils/GPUUtils.h"

namespace mlir::tile {

/// Whether threads may go different ways through this loop or branch.
static bool diverges(Operation *op, IntegerAnalysis &uniformity) {
  SmallVector<Value> controls = op->getOperands().take_front(isa<scf::ForOp>(op) ? 3 : 1);
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    controls = {loop.getConditionOp().getCondition()};
  return !llvm::all_of(controls, [&](Value x) { return uniformity.isUniform(x); });
}

static bool isReachedByAll(Operation *op, IntegerAnalysis &uniformity) {
  while (!isa<func::FuncOp>(op = op->getParentOp()))
    if (diverges(op, uniformity))
      return false;
  return true;
}

bool isReachedByAll(Operation *op) {
  IntegerAnalysis uniformity;
  return isReachedByAll(op, uniformity);
}

/// Moves `ops` into a new branch on `taken`, whose results stand for `values` outside it. Where it
/// is not taken they are `others`.
static void guard(ArithBuilder &b, Value taken, llvm::iterator_range<Block::iterator> ops,
                  ArrayRef<Value> values, ValueRange others,
                  function_ref<bool(OpOperand &)> isOutside) {
  Block *from = ops.end()->getBlock();
  auto branch = scf::IfOp::create(b, ValueRange(values).getTypes(), taken, true, true);
  branch.thenBlock()->getOperations().splice(branch.thenBlock()->end(), from->getOperations(),
                                             ops.begin(), ops.end());
  for (auto [value, result] : llvm::zip(values, branch.getResults()))
    Value(value).replaceUsesWithIf(result, [&](OpOperand &use) {
      return !branch->isAncestor(use.getOwner()) && isOutside(use);
    });
  OpBuilder::InsertionGuard restore(b);
  b.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(b, values);
  b.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(b, others);
}

/// How a reduction combines its operands, unless a region says.
static std::optional<gpu::AllReduceOperation> kindOf(Operation *op) {
  auto kind = isa<gpu::AllReduceOp, gpu::SubgroupReduceOp>(op)
                  ? op->getAttrOfType<gpu::AllReduceOperationAttr>("op")
                  : nullptr;
  return kind ? std::optional(kind.getValue()) : std::nullopt;
}

/// Moves `op`, an exchange or a loop, to just before the branch that it stands in.
static LogicalResult lift(Operation *op, scf::IfOp branch) {
  ArithBuilder b(branch);
  Block *block = op->getBlock();
  Value taken =
      block == branch.thenBlock() ? branch.getCondition() : b.bitXor(branch.getCondition(), 1);
  SmallVector<Value> live;
  for (Operation &before :
       llvm::make_early_inc_range(llvm::make_range(block->begin(), op->getIterator()))) {
    // No arithmetic traps, so it may as well run in all threads, and stay uniform.
    if (!before.getNumRegions() && isMemoryEffectFree(&before) &&
        !isa<gpu::ShuffleOp, gpu::SubgroupReduceOp>(before) &&
        llvm::none_of(before.getOperands(), [&](Value x) { return x.getParentBlock() == block; }))
      before.moveBefore(branch);
    else
      llvm::append_range(live, llvm::make_filter_range(before.getResults(), [&](Value x) {
                           return llvm::any_of(x.getUsers(), [&](Operation *user) {
                             return !block->findAncestorOpInBlock(*user)->isBeforeInBlock(op);
                           });
                         }));
  }
  if (!llvm::all_of(live, [](Value x) { return isTile(x) || x.getType().isIntOrIndexOrFloat(); }))
    return failure();
  guard(b, taken, {block->begin(), op->getIterator()}, live,
        llvm::map_to_vector(live, [&](Value x) { return b.constant(x.getType(), 0); }),
        [](OpOperand &) { return true; });
  if (std::optional<gpu::AllReduceOperation> kind = kindOf(op))
    op->setOperand(
        0, b.select(taken, op->getOperand(0),
                    identityOf(b, gpu::convertReductionKind(*kind), op->getResult(0).getType())));
  op->moveBefore(branch);
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    Block *body = loop.getBody();
    Operation *first = &body->front(), *yield = body->getTerminator();
    b.setInsertionPointToStart(body);
    guard(b, taken, {first->getIterator(), yield->getIterator()},
          SmallVector<Value>(yield->getOperands()), loop.getRegionIterArgs(),
          [](OpOperand &) { return false; });
    yield->setOperands(yield->getPrevNode()->getResults());
  }
  return success();
}

LogicalResult bringAllThreads(Operation *op, IntegerAnalysis &uniformity) {
  for (; !isReachedByAll(op, uniformity); uniformity = IntegerAnalysis()) {
    Operation *inner = op;
    while (isa<scf::ForOp>(inner->getParentOp()) && !diverges(inner->getParentOp(), uniformity))
      inner = inner->getParentOp();
    if (auto branch = dyn_cast<scf::IfOp>(inner->getParentOp());
        !branch || failed(lift(inner, branch)))
      return failure();
  }
  return success();
}

void gatherForReductions(func::FuncOp kernel) {
  SmallVector<Operation *> reductions;
  kernel.walk([&](Operation *op) {
    if (isa<gpu::AllReduceOp, gpu::SubgroupReduceOp>(op) && !op->hasAttr("uniform"))
      reductions.push_back(op);
  });
  if (reductions.empty())
    return;
  IntegerAnalysis uniformity;
  for (Operation *op : reductions)
    if (kindOf(op) ? failed(bringAllThreads(op, uniformity)) : !isReachedByAll(op, uniformity))
      op->emitWarning() << "this reduction is right only if all of a "
                        << (isa<gpu::AllReduceOp>(op) ? "block's" : "subgroup's")
                        << " threads come here together; if they do, mark it uniform";
}

} // namespace mlir::tile
