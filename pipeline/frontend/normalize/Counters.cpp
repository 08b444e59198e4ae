// Loops that count for themselves. An scf.while that counts up to a bound becomes an scf.for, and
// an index that a loop moves on in even steps becomes a function of the loop's variable, so that
// addresses show their strides.
#include "pipeline/analysis/Integers.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/frontend/normalize/Rules.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {

static bool isOutside(Operation *loop, Value value) {
  return !loop->isAncestor(value.getParentBlock()->getParentOp());
}

/// What `next` adds to `counter`, or null.
static Value incrementOf(Value counter, Value next) {
  auto sum = next.getDefiningOp<arith::AddIOp>();
  return !sum                      ? Value()
         : sum.getLhs() == counter ? sum.getRhs()
         : sum.getRhs() == counter ? sum.getLhs()
                                   : Value();
}

static LogicalResult countingWhile(scf::WhileOp loop, PatternRewriter &rewriter) {
  scf::ConditionOp condition = loop.getConditionOp();
  auto test = condition.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!test || &loop.getBeforeBody()->front() != test || test->getNextNode() != condition ||
      !llvm::equal(condition.getArgs(), loop.getBeforeArguments()))
    return failure();
  bool descends = test.getPredicate() == arith::CmpIPredicate::sgt;
  auto counter = dyn_cast<BlockArgument>(test->getOperand(descends));
  Value bound = test->getOperand(!descends);
  if ((!descends && test.getPredicate() != arith::CmpIPredicate::slt) || !counter ||
      counter.getOwner() != loop.getBeforeBody() || !isOutside(loop, bound))
    return failure();
  unsigned number = counter.getArgNumber();
  Value step = incrementOf(loop.getAfterArguments()[number], loop.getYieldOp().getOperand(number));
  int64_t stride = step ? getConstantIntValue(step).value_or(0) : 0;
  // The counter must not wrap on its way past the bound.
  if (stride <= 0 || !isOutside(loop, step) || !loop.getResult(number).use_empty() ||
      IntegerAnalysis().interval(bound).greatest >
          llvm::maxIntN(bitWidthOf(bound.getType())) - (stride - 1))
    return failure();

  SmallVector<Value> starts = loop.getInits();
  starts.erase(starts.begin() + number);
  auto counted = scf::ForOp::create(rewriter, loop.getLoc(), loop.getInits()[number], bound, step,
                                    starts, [](OpBuilder &, Location, Value, ValueRange) {});
  SmallVector<Value> arguments(counted.getRegionIterArgs()), results = counted.getResults();
  arguments.insert(arguments.begin() + number, counted.getInductionVar());
  results.insert(results.begin() + number, bound);
  scf::YieldOp yield = loop.getYieldOp();
  rewriter.modifyOpInPlace(yield, [&] { yield->eraseOperand(number); });
  rewriter.mergeBlocks(loop.getAfterBody(), counted.getBody(), arguments);
  rewriter.replaceOp(loop, results);
  return success();
}

/// Moves what computes `value` before `loop`, if it is the same on each trip and cheap.
static bool hoistInvariant(scf::ForOp loop, Value value, PatternRewriter &rewriter,
                           unsigned depth = 4) {
  Operation *op = value.getDefiningOp();
  if (isOutside(loop, value))
    return true;
  if (!depth ||
      !isa_and_present<arith::ConstantOp, arith::AddIOp, arith::MulIOp, arith::IndexCastOp,
                       vector::BroadcastOp>(op) ||
      !llvm::all_of(op->getOperands(),
                    [&](Value x) { return hoistInvariant(loop, x, rewriter, depth - 1); }))
    return false;
  rewriter.moveOpBefore(op, loop);
  return true;
}

/// Whether nothing sees it change.
static bool isIdle(scf::ForOp loop, BlockArgument carried) {
  Value next = loop.getTiedLoopYieldedValue(carried)->get();
  return carried.use_empty() || next == carried || next == loop.getTiedLoopInit(carried)->get();
}

/// The value of `carried` on the current trip, without the loop's help. Null if there is none.
static Value closedFormOf(scf::ForOp loop, BlockArgument carried, PatternRewriter &rewriter) {
  Value start = loop.getTiedLoopInit(carried)->get();
  Value next = loop.getTiedLoopYieldedValue(carried)->get();
  if (isIdle(loop, carried))
    return start;
  auto difference = next.getDefiningOp<arith::SubIOp>();
  bool falls = difference && difference.getLhs() == carried;
  Value increment = falls ? difference.getRhs() : incrementOf(carried, next);
  int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
  if (!increment || step <= 0 || !hoistInvariant(loop, increment, rewriter))
    return {};

  ArithBuilder b(loop.getLoc(), rewriter);
  b.setInsertionPointToStart(loop.getBody());
  Type element = getElementTypeOrSelf(carried);
  auto spread = [&](Value x) {
    x = b.convertUnsigned(x, element);
    return isTile(carried) ? b.broadcast(x, shapeOf(carried).getSizes()) : x;
  };
  Value distance = b.sub(loop.getInductionVar(), loop.getLowerBound());
  // Without a division, the loop's bound is seen to bound the index too.
  APInt constant;
  Value moved = matchPattern(increment, m_ConstantInt(&constant)) && !constant.srem(step)
                    ? b.mul(spread(distance), constant.getSExtValue() / step)
                    : b.mul(spread(b.divUnsigned(distance, step)), increment);
  return falls ? b.sub(start, moved) : b.add(start, moved);
}

/// Whether `value` is an index, or becomes one, or compares as one. Other integers are data.
static bool isAddressLike(Value value, unsigned depth = 8) {
  Type element = getElementTypeOrSelf(value);
  auto passesOn = [&](Operation *user) {
    return isa<arith::IndexCastOp>(user) ||
           (isa<arith::DivSIOp, arith::RemSIOp>(user) && !isTile(value)) ||
           (depth &&
            (isa<arith::AddIOp, arith::MulIOp, arith::ExtSIOp, vector::BroadcastOp,
                 vector::ShapeCastOp>(user)) &&
            isAddressLike(user->getResult(0), depth - 1));
  };
  return element.isIndex() || (element.isInteger() && llvm::any_of(value.getUsers(), passesOn));
}

static LogicalResult carriedIndex(scf::ForOp loop, PatternRewriter &rewriter) {
  llvm::BitVector dropped(loop.getNumResults());
  for (auto [number, carried] : llvm::enumerate(loop.getRegionIterArgs()))
    if (loop.getResult(number).use_empty() && (isAddressLike(carried) || isIdle(loop, carried)))
      if (Value closed = closedFormOf(loop, carried, rewriter)) {
        rewriter.replaceAllUsesWith(carried, closed);
        dropped.set(number);
      }
  if (dropped.none())
    return failure();
  rewriter.modifyOpInPlace(loop, [&] {
    loop.getBody()->getTerminator()->eraseOperands(dropped);
    for (int number = dropped.find_last(); number >= 0; number = dropped.find_prev(number)) {
      loop.getInitArgsMutable().erase(number);
      loop.getBody()->eraseArgument(number + 1);
    }
  });
  rewriter.eraseOpResults(loop, dropped);
  return success();
}

void populateCounterRules(RewritePatternSet &patterns) {
  patterns.add(countingWhile).add(carriedIndex);
}

} // namespace mlir::tile
