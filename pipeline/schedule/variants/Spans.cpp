#include "pipeline/schedule/variants/Spans.h"

#include "pipeline/analysis/Dependences.h"
#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/frontend/normalize/Hoisting.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Loops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::tile {

/// The launcher evaluates every check, and a bound may double in size with each op.
constexpr size_t mostBoundTerms = 1000;
/// No sum of that many terms of this size overflows.
constexpr int64_t mostWideTerm = int64_t{1} << 48;

static bool isIndexLike(Value value) {
  Type type = getElementTypeOrSelf(value);
  return type.isIntOrIndex() && bitWidthOf(type) >= 32;
}

static bool isShort(const Span &span) {
  return llvm::all_of(std::array{span.least, span.greatest}, [](Value bound) {
    Value culprit;
    std::optional<runtime::Expression> tree = launchExpression(bound, culprit);
    return tree && termsOf(*tree) <= mostBoundTerms;
  });
}

static bool isDivision(Operation *op) {
  return isa<arith::DivSIOp, arith::RemSIOp, arith::DivUIOp, arith::RemUIOp>(op);
}

/// What a division's operand is to be seen to reach. A tile's divisor is often the size that a mask
/// has too, and should keep that form.
static int64_t leastOf(OpOperand &operand) {
  return operand.getOperandNumber() && !isTile(operand.get());
}

Spans::Spans(GridOp grid, Checked checked) : b(grid), grid(grid), checked(checked), cases(1) {}

void Spans::require(Value condition) {
  if (!matchPattern(condition, m_One()))
    RequireOp::create(b, condition, "an index might be negative, or wrap");
}

void Spans::limit(const Span &span, int64_t most) {
  if (integers.interval(span.greatest).greatest > most)
    require(b.le(span.greatest, most));
  if (integers.interval(span.least).least < -most)
    require(b.le(-most, span.least));
}

Span Spans::sum(const Span &x, const Span &y) {
  return {b.add(x.least, y.least), b.add(x.greatest, y.greatest)};
}

Span Spans::either(const Span &x, const Span &y) {
  return {b.min(x.least, y.least), b.max(x.greatest, y.greatest)};
}

Span Spans::product(const Span &x, const Span &y, bool areNonNegative) {
  Value most =
      areNonNegative ? b.mul(x.greatest, y.greatest) : b.mul(magnitudeOf(x), magnitudeOf(y));
  Span span{areNonNegative ? b.index(0) : b.sub(0, most), most};
  if (checked == All)
    limit(x, INT32_MAX), limit(y, INT32_MAX), limit(span, mostWideTerm);
  return span;
}

void Spans::splitCases(ArrayRef<Value> sources) {
  SmallVector<Value> ends;
  for (Value source : sources)
    if (scf::ForOp loop = loopCountedBy(source))
      ends.push_back(loop.getUpperBound());
  for (Value source : sourcesOf(ends)) {
    auto test = source.getDefiningOp<arith::CmpIOp>();
    auto cast = test ? test.getLhs().getDefiningOp<arith::IndexCastOp>() : nullptr;
    if (cast && llvm::is_contained(grid.getBody()->getArguments(), cast.getIn()) &&
        test.getPredicate() == arith::CmpIPredicate::slt && isKnownAtLaunch(test.getRhs()) &&
        succeeded(hoistBefore(test.getRhs(), grid))) {
      current = &cases.front();
      Span all = *ofCounter(llvm::cast<BlockArgument>(cast.getIn()));
      require(b.le(all.greatest, INT32_MAX));
      Value end = b.convert(test.getRhs(), b.getIndexType());
      Span below{all.least, b.min(all.greatest, b.sub(end, 1))};
      cases = {Case{.test = test, .holds = true, .isEmpty = b.le(end, 0)},
               Case{.test = test, .holds = false, .isEmpty = b.lt(all.greatest, end)}};
      cases[0].spans[cast] = below, cases[1].spans[cast] = all;
      return;
    }
  }
}

void Spans::bound(ValueRange roots) {
  llvm::SetVector<Value> sources = sourcesOf(roots);
  splitCases(sources.getArrayRef());
  SmallVector<OpResult> results;
  kernelOf(grid).walk([&](Operation *op) {
    for (OpResult result : op->getResults())
      if (sources.contains(result) && isIndexLike(result))
        results.push_back(result);
  });
  // An op is marked before the analysis is asked about it.
  for (OpResult result : results) {
    SmallVector<Span, 2> found;
    for (Case &one : cases)
      if (current = &one; std::optional<Span> span = infer(result))
        found.push_back(*span);
    if (found.size() < cases.size() || !llvm::all_of(found, isShort))
      continue;
    for (auto [one, span] : llvm::zip(cases, found))
      one.spans.try_emplace(result, span);
    mark(result.getOwner());
  }
  current = nullptr;
}

std::optional<Span> Spans::of(Value value) {
  std::optional<Span> all;
  for (Case &one : cases) {
    llvm::SaveAndRestore<Case *> within(current, &one);
    std::optional<Span> span = inCase(value);
    if (!span)
      return std::nullopt;
    all = all ? either(*all, *span) : span;
  }
  return all;
}

std::optional<Span> Spans::inCase(Value value) {
  constexpr int64_t small = 1 << 16;
  Interval known = integers.interval(value);
  if (!isTile(value) && isKnownAtLaunch(value) && succeeded(hoistBefore(value, grid))) {
    Value own = b.convert(value, b.getIndexType());
    if (checked == All)
      limit({own, own}, mostWideTerm);
    return Span{own, own};
  }
  if (known.isWithin(-small, small))
    return Span{b.index(known.least), b.index(known.greatest)};
  std::optional<Span> span = isa<BlockArgument>(value) ? ofCounter(cast<BlockArgument>(value))
                             : current->spans.contains(value)
                                 ? std::optional(current->spans.at(value))
                                 : std::nullopt;
  if (span && known.least >= 0 && span->least != span->greatest)
    span->least = b.index(known.least);
  return span;
}

std::optional<Span> Spans::ofCounter(BlockArgument counter) {
  auto between = [&](std::optional<Span> first, std::optional<Span> end) {
    return first && end
               ? std::optional(Span{first->least, b.max(b.sub(end->greatest, 1), first->least)})
               : std::nullopt;
  };
  if (counter.getOwner() == grid.getBody())
    return between(Span{b.index(0)}, inCase(grid.getCounts()[counter.getArgNumber()]));
  scf::ForOp loop = loopCountedBy(counter);
  return loop && !loop.getUnsignedCmp()
             ? between(inCase(loop.getLowerBound()), inCase(loop.getUpperBound()))
             : std::nullopt;
}

std::optional<Span> Spans::ofChoice(Value condition, Value whenTrue, Value whenFalse) {
  if (current->test && condition == current->test)
    return inCase(current->holds ? whenTrue : whenFalse);
  std::optional<Span> x = inCase(whenTrue), y = inCase(whenFalse);
  return x && y ? std::optional(either(*x, *y)) : std::nullopt;
}

std::optional<Span> Spans::infer(OpResult result) {
  using namespace arith;
  Operation *op = result.getOwner();
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return ofChoice(branch.getCondition(), branch.thenYield().getOperand(result.getResultNumber()),
                    branch.elseYield().getOperand(result.getResultNumber()));
  if (auto choice = dyn_cast<SelectOp>(op))
    return ofChoice(choice.getCondition(), choice.getTrueValue(), choice.getFalseValue());
  if (!isElementwise(op) && !sourceIndexOf(op) && !isa<vector::BroadcastOp>(op))
    return std::nullopt;
  SmallVector<Span, 2> own;
  for (Value operand : op->getOperands()) {
    std::optional<Span> span = isIndexLike(operand) ? inCase(operand) : std::nullopt;
    if (!span)
      return std::nullopt;
    own.push_back(*span);
  }
  auto [x, y] = std::pair(own.front(), own.back());
  if (isa<AddIOp, SubIOp, MulIOp, IndexCastOp, TruncIOp>(op))
    return ofExact(op, x, y);
  if (isDivision(op))
    return ofDivision(op, x, y);
  if (isa<MinSIOp>(op))
    return Span{b.min(x.least, y.least), b.min(x.greatest, y.greatest)};
  if (isa<MaxSIOp>(op))
    return Span{b.max(x.least, y.least), b.max(x.greatest, y.greatest)};
  bool keepsWorth = !isElementwise(op) || isa<ExtSIOp>(op) ||
                    (isa<ExtUIOp, IndexCastUIOp>(op) && isNonNegative(op->getOperand(0)) &&
                     isNonNegative(result));
  return keepsWorth ? std::optional(x) : std::nullopt;
}

/// Of an op that could wrap, in the launches in which it does not.
std::optional<Span> Spans::ofExact(Operation *op, const Span &x, const Span &y) {
  bool areNonNegative = llvm::all_of(op->getOperands(), [&](Value v) { return isNonNegative(v); });
  Span span = isa<arith::AddIOp>(op) ? sum(x, y)
              : isa<arith::SubIOp>(op)
                  ? Span{b.sub(x.least, y.greatest), b.sub(x.greatest, y.least)}
              : isa<arith::MulIOp>(op) ? product(x, y, areNonNegative)
                                       : x;
  Value result = op->getResult(0);
  if (bitWidthOf(result.getType()) > 32)
    return checked == All || op->getNumOperands() == 1 ||
                   integers.interval(result).isWithin(INT64_MIN / 2, INT64_MAX / 2)
               ? std::optional(span)
               : std::nullopt;
  if (!isShort(span))
    return std::nullopt;
  require(b.le(span.greatest, INT32_MAX));
  if (isa<arith::SubIOp>(op) ? !isNonNegative(op->getOperand(0)) : !areNonNegative)
    require(b.le(INT32_MIN, span.least));
  return span;
}

std::optional<Span> Spans::ofDivision(Operation *op, const Span &x, const Span &y) {
  // Terms of the dividend may cancel.
  std::optional<Polynomial> dividend = integers.polynomial(op->getOperand(0));
  if (!isNonNegative(op->getOperand(0)) && !(dividend && integers.interval(*dividend).least >= 0))
    return std::nullopt;
  if (integers.interval(op->getOperand(1)).least < leastOf(op->getOpOperand(1)))
    require(current->isEmpty ? b.bitOr(current->isEmpty, b.le(1, y.least)) : b.le(1, y.least));
  if (isa<arith::RemSIOp, arith::RemUIOp>(op))
    return Span{b.index(0), b.min(x.greatest, b.max(b.sub(y.greatest, 1), 0))};
  return Span{b.index(0), b.divUnsigned(b.max(x.greatest, 0), b.max(y.least, 1))};
}

/// Rewrites `op` so that the analysis sees what is now required of it.
void Spans::mark(Operation *op) {
  if (isDivision(op))
    for (OpOperand &operand : op->getOpOperands())
      if (int64_t least = leastOf(operand); integers.interval(operand.get()).least < least)
        operand.set(ArithBuilder(op).max(operand.get(), least));
  if (auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
      flagged && bitWidthOf(op->getResult(0).getType()) <= 32)
    op->setAttr(flagged.getIntegerOverflowAttrName(),
                b.getAttr<arith::IntegerOverflowFlagsAttr>(arith::IntegerOverflowFlags::nsw));
}

} // namespace mlir::tile
