//   for _ in range(rounds * period):             for _ in range(rounds):
//     k = 0 if k == period - 1 else k + 1          state = begin(state)
//     if k == 0: state = begin(state)        =>    for k in range(period):
//     sum = work(state, k, sum)                      sum = work(state, k, sum)
//     if k == period - 1: sum = end(sum)           sum = end(sum)
//
// In the nest, addresses are functions of the loops' variables, and the inner loop has no branch.
#include "pipeline/schedule/variants/FlatLoops.h"

#include "pipeline/analysis/Integers.h"
#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/frontend/normalize/Hoisting.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/schedule/variants/Spans.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tile {

/// The comparison of `counter` with a value for which `matches` holds, or null.
static arith::CmpIOp testOf(Value counter, function_ref<bool(Value)> matches) {
  for (Operation *user : counter.getUsers())
    if (auto test = dyn_cast<arith::CmpIOp>(user);
        test && test.getPredicate() == arith::CmpIPredicate::eq && matches(test.getRhs()))
      return test;
  return nullptr;
}

/// What `value` is where `test` holds, or where it does not.
static Value given(Value value, Value test, bool holds) {
  if (auto choice = value.getDefiningOp<arith::SelectOp>(); choice && choice.getCondition() == test)
    return holds ? choice.getTrueValue() : choice.getFalseValue();
  if (auto branch = value.getDefiningOp<scf::IfOp>(); branch && branch.getCondition() == test)
    return (holds ? branch.thenYield() : branch.elseYield())
        .getOperand(cast<OpResult>(value).getResultNumber());
  return value;
}

static bool hasOnlyThen(scf::IfOp branch) {
  return !branch.elseBlock() || branch.elseBlock()->without_terminator().empty();
}

namespace {
class FlatLoop {
public:
  FlatLoop(scf::ForOp loop, BlockArgument counter) : loop(loop), counter(counter) {}

  /// Even if it fails, it may have moved invariants out of the loop.
  bool match() {
    if (!matchCounter())
      return false;
    moveLoopInvariantCode(loop);
    return matchCount() && matchBeginning() && matchEnd() && ruleOutWrapping();
  }

  void nest() {
    ArithBuilder b(gridOf(kernelOf(loop)));
    RequireOp::create(b, b.lt(0, period), "a loop's counter might never wrap");
    b.setInsertionPoint(loop);
    auto outer = scf::ForOp::create(b, loop.getLowerBound(), rounds, loop.getStep(),
                                    loop.getInitArgs(), [](auto &&...) {});
    b.setInsertionPointToStart(outer.getBody());
    IRMapping values;
    values.map(loop.getRegionIterArgs(), outer.getRegionIterArgs());
    values.map(nextCounter, values.lookup(counter));
    if (beginning)
      cloneTaken(b, beginning, values);
    for (Operation *op : steady)
      b.clone(*op, values);
    runPeriod(b, values);
    for (Operation *op : ends)
      cloneTaken(b, op, values);
    yieldMapped(b, loop.getYieldedValues(), values);
    loop.erase();
  }

private:
  /// It starts at -1 and moves on before it is used, or at 0 and afterwards.
  bool matchCounter() {
    nextCounter = loop.getTiedLoopYieldedValue(counter)->get();
    auto choice = nextCounter.getDefiningOp<arith::SelectOp>();
    auto wraps = choice ? choice.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
    auto more = choice ? choice.getFalseValue().getDefiningOp<arith::AddIOp>() : nullptr;
    std::optional<int64_t> start = getConstantIntValue(loop.getTiedLoopInit(counter)->get());
    if (!wraps || !more || wraps.getPredicate() != arith::CmpIPredicate::eq ||
        wraps.getLhs() != counter || more.getLhs() != counter ||
        !matchPattern(more.getRhs(), m_One()) || !matchPattern(choice.getTrueValue(), m_Zero()) ||
        counter.getType() != loop.getStep().getType())
      return false;
    last = wraps.getRhs();
    phase = start == 0 ? Value(counter) : nextCounter;
    return start == 0
               ? nextCounter.hasOneUse()
               : start == -1 && counter.hasNUses(2) && wraps->hasOneUse() && more->hasOneUse();
  }

  /// The loop's bound is a product, and the period is one of its factors.
  bool matchCount() {
    auto count = loop.getUpperBound().getDefiningOp<arith::MulIOp>();
    if (!count)
      return false;
    IntegerAnalysis integers;
    for (unsigned side : {0, 1}) {
      period = count->getOperand(side), rounds = count->getOperand(1 - side);
      if (*integers.polynomialModulo32(period) ==
          *integers.polynomialModulo32(last) + Polynomial(1))
        return period.getType().isInteger(32) && isKnownAtLaunch(period) &&
               succeeded(hoistBefore(period, gridOf(kernelOf(loop))));
    }
    return false;
  }

  bool ruleOutWrapping() {
    Spans(gridOf(kernelOf(loop)), Spans::Narrow).bound(loop.getUpperBound());
    return loop.getUpperBound().getDefiningOp<arith::MulIOp>().hasNoSignedWrap();
  }

  /// The branch computes, from invariants and its own last results, what holds for a round.
  bool matchBeginning() {
    auto isFirst = testOf(phase, [](Value x) { return matchPattern(x, m_Zero()); });
    if (!isFirst)
      return true;
    beginning = isFirst->hasOneUse() ? dyn_cast<scf::IfOp>(*isFirst->user_begin()) : nullptr;
    if (!beginning || beginning->getParentOp() != loop || !hasOnlyThen(beginning) ||
        !isMemoryEffectFree(beginning))
      return false;
    for (OpResult result : beginning.getResults()) {
      auto kept = dyn_cast<BlockArgument>(given(result, isFirst, false));
      auto isWithin = [&](Operation *user) { return beginning->isAncestor(user); };
      if (!llvm::is_contained(loop.getRegionIterArgs(), kept) ||
          loop.getTiedLoopYieldedValue(kept)->get() != result ||
          !llvm::all_of(kept.getUsers(), isWithin))
        return false;
      state.insert(kept);
    }
    return usesOnly(beginning, state);
  }

  /// Its branches come last, and take only what holds for the round, or is carried out of it.
  bool matchEnd() {
    auto test = testOf(phase, [&](Value x) { return x == last; });
    if (!test)
      return false;
    isLast = test;
    llvm::SetVector<Value> known;
    if (beginning)
      known.insert_range(beginning.getResults());
    for (Operation &op : loop.getBody()->without_terminator())
      if (isMemoryEffectFree(&op) && !op.getNumRegions() && areAmong(op.getOperands(), known))
        steady.insert(&op), known.insert_range(op.getResults());
    for (Value value : loop.getYieldedValues())
      if (value != nextCounter)
        known.insert(given(value, isLast, false));
    Operation *yield = loop.getBody()->getTerminator();
    for (Operation &op : *loop.getBody()) {
      bool isEnd =
          llvm::is_contained(op.getOperands(), isLast) && &op != nextCounter.getDefiningOp();
      if (!isEnd && !isMemoryEffectFree(&op) && llvm::any_of(ends, llvm::IsaPred<scf::IfOp>))
        return false;
      if (!isEnd)
        continue;
      auto branch = dyn_cast<scf::IfOp>(op);
      if (!(branch ? hasOnlyThen(branch) : isa<arith::SelectOp>(op)) ||
          op.getOperand(0) != isLast || !usesOnly(&op, known) ||
          !llvm::all_of(op.getUsers(), [&](Operation *user) { return user == yield; }))
        return false;
      ends.push_back(&op);
    }
    return llvm::all_of(isLast.getUsers(), [&](Operation *user) {
      return llvm::is_contained(ends, user) || user == nextCounter.getDefiningOp();
    });
  }

  /// Besides its condition, and what the loop does not change.
  bool usesOnly(Operation *op, const llvm::SetVector<Value> &allowed) {
    llvm::SetVector<Value> used(op->operand_begin() + 1, op->operand_end());
    getUsedValuesDefinedAbove(op->getRegions(), used);
    return areAmong(used.getArrayRef(), allowed);
  }

  bool areAmong(ValueRange values, const llvm::SetVector<Value> &allowed) {
    return llvm::all_of(
        values, [&](Value x) { return allowed.contains(x) || loop.isDefinedOutsideOfLoop(x); });
  }

  /// Copies what a branch or a select does where its condition holds.
  static void cloneTaken(OpBuilder &b, Operation *op, IRMapping &values) {
    if (auto branch = dyn_cast<scf::IfOp>(op))
      for (Operation &nested : branch.thenBlock()->without_terminator())
        b.clone(nested, values);
    for (Value result : op->getResults())
      values.map(result, values.lookupOrDefault(given(result, op->getOperand(0), true)));
  }

  static void yieldMapped(ImplicitLocOpBuilder &b, ValueRange yielded, const IRMapping &values) {
    scf::YieldOp::create(
        b, llvm::map_to_vector(yielded, [&](Value x) { return values.lookupOrDefault(x); }));
  }

  /// Builds the inner loop, and maps what a trip hands on to its results.
  void runPeriod(ArithBuilder b, IRMapping &values) {
    SmallVector<Value> carried, starts, onward;
    for (auto [own, value] : llvm::zip(loop.getRegionIterArgs(), loop.getYieldedValues()))
      if (own != counter && !state.contains(own)) {
        carried.push_back(own), starts.push_back(values.lookup(own));
        onward.push_back(given(value, isLast, false));
      }
    auto inner = scf::ForOp::create(b, loop.getLowerBound(), period, loop.getStep(), starts,
                                    [](auto &&...) {});
    inner->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
    b.setInsertionPointToStart(inner.getBody());
    IRMapping within = values;
    within.map(carried, inner.getRegionIterArgs());
    within.map(phase, inner.getInductionVar());
    for (Operation &op : loop.getBody()->without_terminator())
      if (&op != beginning && &op != phase.getDefiningOp() && !llvm::is_contained(ends, &op) &&
          !steady.contains(&op))
        b.clone(op, within);
    yieldMapped(b, onward, within);
    for (auto [value, result] : llvm::zip(onward, inner.getResults()))
      if (!loop.isDefinedOutsideOfLoop(value))
        values.map(value, result);
  }

  scf::ForOp loop;
  BlockArgument counter;
  /// The counter as a trip sees it, and as the next gets it.
  Value phase, nextCounter;
  Value rounds, period, last, isLast;
  scf::IfOp beginning;
  llvm::SetVector<Value> state;
  /// What gives the same all through a round, and what acts on its last trip.
  llvm::SetVector<Operation *> steady;
  SmallVector<Operation *> ends;
};
} // namespace

bool nestFlatLoops(func::FuncOp kernel) {
  bool hasFound = false;
  gridOf(kernel).walk([&](scf::ForOp loop) {
    if (!loop->use_empty() || !loop.getInductionVar().use_empty() ||
        loop->hasAttr(attr::lastStage) || !matchPattern(loop.getLowerBound(), m_Zero()) ||
        !matchPattern(loop.getStep(), m_One()))
      return;
    for (BlockArgument counter : loop.getRegionIterArgs())
      if (FlatLoop flat(loop, counter); flat.match())
        return hasFound = true, flat.nest();
  });
  return hasFound;
}

} // namespace mlir::tile
