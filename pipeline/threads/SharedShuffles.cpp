// Where warps are only logical, a shuffle needs barriers, and so needs the whole block. One that
// only some threads reach is moved out of its branches: what comes before it gets a branch of its
// own.

#include "pipeline/analysis/Uniformity.h"
#include "pipeline/dialect/Tile.h"
#include "pipeline/threads/Collectives.h"

namespace mlir::tile {

/// Whether threads may go different ways through this loop or branch.
static bool diverges(Operation *op, const Uniformity &uniformity) {
  SmallVector<Value> controls = op->getOperands().take_front(isa<scf::ForOp>(op) ? 3 : 1);
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    controls = {loop.getConditionOp().getCondition()};
  return !llvm::all_of(controls, [&](Value x) { return uniformity.isUniform(x); });
}

static bool isReachedByAll(Operation *op, const Uniformity &uniformity) {
  while (!isa<func::FuncOp>(op = op->getParentOp()))
    if (diverges(op, uniformity))
      return false;
  return true;
}

bool isReachedByAll(Operation *op) {
  return isReachedByAll(op, Uniformity(op->getParentOfType<func::FuncOp>()));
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

/// Moves `op`, a shuffle or a loop, to just before the branch that it stands in.
static LogicalResult lift(Operation *op, scf::IfOp branch) {
  ArithBuilder b(branch);
  Block *block = op->getBlock();
  Value taken =
      block == branch.thenBlock() ? branch.getCondition() : b.bitXor(branch.getCondition(), 1);
  SmallVector<Value> live;
  for (Operation &before :
       llvm::make_early_inc_range(llvm::make_range(block->begin(), op->getIterator()))) {
    // No arithmetic traps, so it may as well run in all threads, and stay uniform.
    if (!before.getNumRegions() && isMemoryEffectFree(&before) && !isa<gpu::ShuffleOp>(before) &&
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

static LogicalResult bringAllThreads(gpu::ShuffleOp op, func::FuncOp kernel,
                                     std::optional<Uniformity> &uniformity) {
  for (; !isReachedByAll(op, *uniformity); uniformity.emplace(kernel)) {
    Operation *inner = op;
    while (isa<scf::ForOp>(inner->getParentOp()) && !diverges(inner->getParentOp(), *uniformity))
      inner = inner->getParentOp();
    if (auto branch = dyn_cast<scf::IfOp>(inner->getParentOp());
        !branch || failed(lift(inner, branch)))
      return op.emitError() << "on " << targetOf(kernel)->chip.name
                            << " lanes exchange values through shared memory, so all of a block's "
                               "threads must come here equally often; give "
                               "the loops around this the same bounds in all of them";
  }
  return success();
}

LogicalResult shuffleInMemory(func::FuncOp kernel, const ThreadPlace &place, const Chip &chip) {
  SmallVector<gpu::ShuffleOp> shuffles;
  kernel.walk([&](gpu::ShuffleOp op) { shuffles.push_back(op); });
  if (shuffles.empty())
    return success();
  std::optional<Uniformity> uniformity(kernel);
  for (gpu::ShuffleOp op : shuffles)
    if (failed(bringAllThreads(op, kernel, uniformity)))
      return failure();

  Value words = sharedScratch(kernel, shuffles[0].getLoc(), place.mostThreads,
                              shuffles[0].getValue().getType());
  for (gpu::ShuffleOp op : shuffles) {
    using enum gpu::ShuffleMode;
    ArithBuilder b(op);
    Value offset = b.convert(op.getOffset(), b.getIndexType());
    Value lane = op.getMode() == XOR    ? b.bitXor(place.lane, offset)
                 : op.getMode() == UP   ? b.sub(place.lane, offset)
                 : op.getMode() == DOWN ? b.add(place.lane, offset)
                                        : offset;
    Value source = b.add(b.mul(place.warp, chip.warpSize), lane);
    Value valid =
        b.both(b.ltUnsigned(lane, b.min(b.convert(op.getWidth(), b.getIndexType()), chip.warpSize)),
               b.lt(source, place.threads));
    memref::StoreOp::create(b, op.getValue(), words, place.number);
    gpu::BarrierOp::create(b);
    Value moved = memref::LoadOp::create(b, words, b.select(valid, source, place.number));
    gpu::BarrierOp::create(b);
    op->replaceAllUsesWith(ValueRange{moved, valid});
    op.erase();
  }
  return success();
}

} // namespace mlir::tile
