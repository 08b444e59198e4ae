// Every access must know its argument, so loops and branches cannot carry memrefs. They carry what
// describes one instead:
//
//  1. A carried memref becomes its root's number, offset, sizes and strides.
//  2. Where it is received, it becomes a choice between views of the roots that can get there.
//  3. Each op that uses such a choice is made once for each view.

#include "pipeline/analysis/Ties.h"
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/frontend/normalize/Window.h"
#include "pipeline/ir/RuleSet.h"

#include "mlir/Analysis/SliceWalk.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"

#include <set>

namespace mlir::tile {

using Cast = UnrealizedConversionCastOp;

/// Of poison, which stands for a memref on a path that does not use it.
constexpr int64_t noRoot = -1;

static bool isMemref(Value value) { return isa<MemRefType>(value.getType()); }

/// Leaves only scf.for, scf.while and scf.if to pass memrefs on.
static void simplifyCarriers(Operation *kernel) {
  RewritePatternSet patterns(kernel->getContext());
  populateControlFlowRules(patterns);
  (void)RuleSet(std::move(patterns)).apply(kernel);
  kernel->walk([](arith::SelectOp op) {
    if (!isMemref(op))
      return;
    ArithBuilder b(op);
    auto give = [](Value x) {
      return [x](OpBuilder &nested, Location loc) { scf::YieldOp::create(nested, loc, x); };
    };
    op->replaceAllUsesWith(
        scf::IfOp::create(b, op.getCondition(), give(op.getTrueValue()), give(op.getFalseValue())));
    op.erase();
  });
}

static LogicalResult carryAsNumbers(Operation *kernel) {
  simplifyCarriers(kernel);
  TypeConverter types;
  types.addConversion([](Type type) { return type; });
  types.addConversion([](MemRefType type, SmallVectorImpl<Type> &numbers) {
    numbers.append(2 + 2 * type.getRank(), IndexType::get(type.getContext()));
    return success();
  });
  RewritePatternSet patterns(kernel->getContext());
  ConversionTarget target(*kernel->getContext());
  scf::populateSCFStructuralTypeConversionsAndLegality(types, patterns, target);
  ConversionConfig config;
  config.buildMaterializations = false;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyPartialConversion(kernel, target, std::move(patterns), config);
}

static Value numberOfRoot(ArithBuilder &b, Value memref, llvm::SetVector<Value> &roots) {
  auto isView = [](Operation *op) {
    return op && isa_and_present<memref::MemRefDialect>(op->getDialect()) && op->getNumOperands() &&
           isMemref(op->getOperand(0));
  };
  while (isView(memref.getDefiningOp()))
    memref = memref.getDefiningOp()->getOperand(0);
  if (auto received = memref.getDefiningOp<Cast>())
    return received.getOperand(0);
  roots.insert(memref);
  return b.index(llvm::find(roots, memref) - roots.begin());
}

/// The constants that can reach `number`.
static std::set<int64_t> valuesOf(Value number) {
  std::set<int64_t> values;
  walkSlice(number, [&](Value x) {
    if (std::optional<int64_t> constant = getConstantIntValue(x))
      return values.insert(*constant), WalkContinuation::skip();
    SmallVector<Value> sources;
    for (const Tie &tie :
         allTiesOf(isa<OpResult>(x) ? x.getDefiningOp() : x.getParentBlock()->getParentOp()))
      if (llvm::is_contained(tie.values, x))
        for (OpOperand *source : tie.sources)
          sources.push_back(source->get());
    return WalkContinuation::advanceTo(sources);
  });
  values.erase(noRoot);
  return values;
}

static LogicalResult receive(Cast cast, ArrayRef<Value> roots, const DominanceInfo &dominance) {
  ArithBuilder b(cast);
  auto type = llvm::cast<MemRefType>(cast.getType(0));
  ValueRange numbers = cast.getInputs();
  Value choice;
  for (int64_t number : valuesOf(numbers[0])) {
    if (!dominance.dominates(roots[number], cast))
      return emitError(roots[number].getLoc(), "this memref leaves the region that makes it; make "
                                               "it before the loop or the branch");
    Value view = Window{roots[number], numbers[1], numbers.slice(2, type.getRank()),
                        numbers.take_back(type.getRank())}
                     .build(b, type);
    choice = choice ? arith::SelectOp::create(b, b.eq(numbers[0], number), view, choice) : view;
  }
  if (!choice)
    return cast.emitError("this memref is poison on every path");
  cast.getResult(0).replaceAllUsesWith(choice);
  cast.erase();
  return success();
}

static arith::SelectOp choiceOf(Value value) {
  return isMemref(value) ? value.getDefiningOp<arith::SelectOp>() : nullptr;
}

/// A copy of `op` for each way that the `choices` not yet `made` can go.
static SmallVector<Value> forEachChoice(ArithBuilder &b, Operation *op, ArrayRef<Value> choices,
                                        IRMapping made) {
  if (choices.empty())
    return b.clone(*op, made)->getResults();
  arith::SelectOp choice = choiceOf(made.lookupOrDefault(choices[0]));
  if (!choice)
    return forEachChoice(b, op, choices.drop_front(), made);
  auto side = [&](Value memref) {
    made.map(choices[0], memref);
    return forEachChoice(b, op, choices, made);
  };
  if (isMemoryEffectFree(op)) {
    SmallVector<Value> results = side(choice.getTrueValue());
    for (auto [result, other] : llvm::zip(results, side(choice.getFalseValue())))
      result = arith::SelectOp::create(b, choice.getCondition(), result, other);
    return results;
  }
  auto branch = scf::IfOp::create(b, op->getResultTypes(), choice.getCondition(), false, false);
  OpBuilder::InsertionGuard restore(b);
  for (auto [region, memref] : llvm::zip(branch->getRegions(), choice.getOperands().drop_front())) {
    b.createBlock(&region);
    scf::YieldOp::create(b, side(memref));
  }
  return branch.getResults();
}

static void dispatch(Operation *kernel) {
  kernel->walk<WalkOrder::PreOrder>([](Operation *op) {
    // A mask holds just the op that it applies to.
    auto mask = dyn_cast<vector::MaskOp>(op);
    Operation *user = mask && mask.getMaskableOp() ? mask.getMaskableOp() : op;
    SmallVector<Value> choices = llvm::filter_to_vector(user->getOperands(), choiceOf);
    if (choices.empty() || isa<arith::SelectOp>(op))
      return WalkResult::advance();
    ArithBuilder b(op);
    op->replaceAllUsesWith(forEachChoice(b, op, choices, {}));
    op->erase();
    return WalkResult::skip();
  });
  kernel->walk<WalkOrder::PostOrder, ReverseIterator>([](arith::SelectOp op) {
    if (isMemref(op))
      op.erase();
  });
}

LogicalResult stopCarryingMemrefs(Operation *kernel) {
  auto carries = [](Operation *op) {
    return isa<arith::SelectOp, scf::YieldOp, scf::ConditionOp>(op) &&
                   llvm::any_of(op->getOperands(), isMemref)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  if (!kernel->walk(carries).wasInterrupted())
    return success();
  auto refuse = [](Cast cast) -> WalkResult {
    return cast.emitError("this cast has no meaning in a kernel; remove it");
  };
  if (kernel->walk(refuse).wasInterrupted() || failed(carryAsNumbers(kernel)))
    return failure();

  llvm::SetVector<Value> roots;
  kernel->walk([&](Cast cast) {
    ArithBuilder b(cast);
    if (isMemref(cast.getResult(0)))
      return;
    if (cast.getOperand(0).getDefiningOp<ub::PoisonOp>())
      cast->replaceAllUsesWith(SmallVector<Value>(cast.getNumResults(), b.index(noRoot)));
    else
      cast.getResult(0).replaceAllUsesWith(numberOfRoot(b, cast.getOperand(0), roots));
  });
  kernel->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa<Cast, ub::PoisonOp>(op) && op->use_empty())
      op->erase();
  });
  SmallVector<Cast> received;
  kernel->walk([&](Cast cast) {
    if (isMemref(cast.getResult(0)))
      received.push_back(cast);
  });
  DominanceInfo dominance(kernel);
  for (Cast cast : received)
    if (failed(receive(cast, roots.getArrayRef(), dominance)))
      return failure();
  dispatch(kernel);
  return success();
}

} // namespace mlir::tile
