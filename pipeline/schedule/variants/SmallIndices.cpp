// Each value gets a least and a greatest worth, as expressions in the kernel's arguments:
//
//   %row = %point * 128 + step        0 to (%count - 1) * 128 + 127
//   %offsets = %row * %stride         0 to that times %stride
//
// The launcher checks that they fit in 32 bits. A bound on a later value may itself overflow, but
// only in a launch that an earlier check has already turned away.
#include "pipeline/schedule/variants/SmallIndices.h"

#include "pipeline/analysis/Dependences.h"
#include "pipeline/analysis/Integers.h"
#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/frontend/normalize/Hoisting.h"
#include "pipeline/ir/Annotations.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {

/// The launcher evaluates every check, and a bound may double in size with each op.
constexpr size_t mostBoundTerms = 400;

namespace {
/// Indices that stand before the grid.
struct Span {
  Value least, greatest;
};

class Bounder {
public:
  explicit Bounder(GridOp grid) : grid(grid), b(grid) {}

  void run() {
    assumeRegularGrid();
    SmallVector<Value> addresses, masks;
    grid.walk([&](AccessOpInterface access) {
      addresses.append({access.getMemref(), access.getOffsets()});
      masks.push_back(access.getMask());
    });
    llvm::erase(addresses, Value()), llvm::erase(masks, Value());
    // An argument that only a mask reads, such as a window's length, is often -1.
    for (Value source : sourcesOf(addresses))
      if (auto argument = dyn_cast<BlockArgument>(source);
          argument && isInteger(source) && isa<func::FuncOp>(argument.getOwner()->getParentOp()) &&
          !gridAxisOf(source))
        require(b.le(0, source));
    addresses.append(masks);
    llvm::SetVector<Value> sources = sourcesOf(addresses);
    SmallVector<Operation *> ops;
    kernelOf(grid).walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op->getNumResults() == 1 && sources.contains(op->getResult(0)) &&
          isInteger(op->getResult(0)))
        ops.push_back(op);
    });
    // An op is marked before the analysis is asked about it.
    for (Operation *op : ops)
      if (std::optional<Span> span = visit(op); span && isShort(*span))
        spans[op->getResult(0)] = *span;
  }

private:
  /// `normalize` gives a grid the axes that its points are divided into, for the launches whose
  /// count agrees with them. The others have no simple bounds.
  void assumeRegularGrid() {
    auto isInGrid = [&](Operation *op) { return grid->isProperAncestor(op); };
    for (unsigned axis : llvm::seq(grid.getCounts().size())) {
      auto count = grid.getCounts()[axis].getDefiningOp<arith::SelectOp>();
      if (!count || llvm::none_of(count.getCondition().getUsers(), isInGrid))
        continue;
      Value agrees = count.getCondition();
      require(agrees);
      for (Operation *user : agrees.getUsers())
        if (auto choice = dyn_cast<arith::SelectOp>(user);
            choice && choice.getCondition() == agrees)
          choice.replaceAllUsesWith(choice.getTrueValue());
    }
  }

  static bool isInteger(Value value) {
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

  void require(Value condition) {
    if (!matchPattern(condition, m_One()))
      RequireOp::create(b, condition, "an index of 32 bits might be negative, or wrap");
  }

  bool isNonNegative(Value value) { return integers.interval(value).least >= 0; }

  std::optional<Span> spanOf(Value value) {
    constexpr int64_t small = 1 << 16;
    Interval known = integers.interval(value);
    if (!isTile(value) && isKnownAtLaunch(value) && succeeded(hoistBefore(value, grid))) {
      Value own = b.convert(value, b.getIndexType());
      return Span{own, own};
    }
    std::optional<Span> span = isa<BlockArgument>(value) ? spanOfCounter(cast<BlockArgument>(value))
                               : spans.contains(value)   ? std::optional(spans.at(value))
                                                         : std::nullopt;
    if (known.isWithin(-small, small))
      return Span{b.index(known.least), b.index(known.greatest)};
    if (span && known.least >= 0 && span->least != span->greatest)
      span->least = b.index(known.least);
    return span;
  }

  std::optional<Span> spanOfCounter(BlockArgument counter) {
    auto between = [&](std::optional<Span> first, std::optional<Span> end) {
      return first && end
                 ? std::optional(Span{first->least, b.max(b.sub(end->greatest, 1), first->least)})
                 : std::nullopt;
    };
    if (counter.getOwner() == grid.getBody())
      return between(Span{b.index(0)}, spanOf(grid.getCounts()[counter.getArgNumber()]));
    scf::ForOp loop = scf::getForInductionVarOwner(counter);
    return loop && !loop.getUnsignedCmp()
               ? between(spanOf(loop.getLowerBound()), spanOf(loop.getUpperBound()))
               : std::nullopt;
  }

  Value magnitudeOf(const Span &span) { return b.max(span.greatest, b.sub(0, span.least)); }

  std::optional<Span> visit(Operation *op) {
    using namespace arith;
    if (!isElementwise(op) && !sourceIndexOf(op) && !isa<vector::BroadcastOp>(op))
      return std::nullopt;
    SmallVector<Span, 2> own;
    for (Value operand : op->getOperands().drop_front(isa<SelectOp>(op))) {
      std::optional<Span> span = isInteger(operand) ? spanOf(operand) : std::nullopt;
      if (!span)
        return std::nullopt;
      own.push_back(*span);
    }
    auto [x, y] = std::pair(own.front(), own.back());
    if (isa<AddIOp, SubIOp, MulIOp, IndexCastOp, TruncIOp>(op))
      return keepInRange(op, spanOfExact(op, x, y));
    if (isa<DivSIOp, RemSIOp, DivUIOp, RemUIOp>(op))
      return spanOfDivision(op, x, y);
    if (isa<MinSIOp>(op))
      return Span{b.min(x.least, y.least), b.min(x.greatest, y.greatest)};
    if (isa<MaxSIOp>(op))
      return Span{b.max(x.least, y.least), b.max(x.greatest, y.greatest)};
    if (isa<SelectOp>(op))
      return Span{b.min(x.least, y.least), b.max(x.greatest, y.greatest)};
    bool keepsWorth = !isElementwise(op) || isa<ExtSIOp>(op) ||
                      (isa<ExtUIOp, IndexCastUIOp>(op) && isNonNegative(op->getOperand(0)) &&
                       isNonNegative(op->getResult(0)));
    return keepsWorth ? std::optional(x) : std::nullopt;
  }

  /// Of the op's result, if it did not wrap.
  Span spanOfExact(Operation *op, const Span &x, const Span &y) {
    if (isa<arith::AddIOp>(op))
      return {b.add(x.least, y.least), b.add(x.greatest, y.greatest)};
    if (isa<arith::SubIOp>(op))
      return {b.sub(x.least, y.greatest), b.sub(x.greatest, y.least)};
    if (!isa<arith::MulIOp>(op))
      return x;
    if (isNonNegative(op->getOperand(0)) && isNonNegative(op->getOperand(1)))
      return {b.index(0), b.mul(x.greatest, y.greatest)};
    Value most = b.mul(magnitudeOf(x), magnitudeOf(y));
    return {b.sub(0, most), most};
  }

  /// Arithmetic of 64 bits needs no mark, and its bounds could overflow unchecked.
  std::optional<Span> keepInRange(Operation *op, const Span &span) {
    auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
    if (bitWidthOf(op->getResult(0).getType()) > 32)
      return op->getNumOperands() == 1 ||
                     integers.interval(op->getResult(0)).isWithin(INT64_MIN / 2, INT64_MAX / 2)
                 ? std::optional(span)
                 : std::nullopt;
    if (!isShort(span))
      return std::nullopt;
    require(b.le(span.greatest, INT32_MAX));
    if (isa<arith::SubIOp>(op)
            ? !isNonNegative(op->getOperand(0))
            : !llvm::all_of(op->getOperands(), [&](Value x) { return isNonNegative(x); }))
      require(b.le(INT32_MIN, span.least));
    if (flagged)
      op->setAttr(flagged.getIntegerOverflowAttrName(),
                  b.getAttr<arith::IntegerOverflowFlagsAttr>(arith::IntegerOverflowFlags::nsw));
    return span;
  }

  /// The divisor is to be positive, and is then rewritten so that the analysis sees that too.
  std::optional<Span> spanOfDivision(Operation *op, const Span &x, const Span &y) {
    if (!isNonNegative(op->getOperand(0)))
      return std::nullopt;
    if (!isNonNegative(op->getOperand(1))) {
      require(b.le(1, y.least));
      op->setOperand(1, ArithBuilder(op).max(op->getOperand(1), 1));
    }
    if (isa<arith::RemSIOp, arith::RemUIOp>(op))
      return Span{b.index(0), b.min(x.greatest, b.max(b.sub(y.greatest, 1), 0))};
    return Span{b.index(0), b.divUnsigned(x.greatest, b.max(y.least, 1))};
  }

  GridOp grid;
  ArithBuilder b;
  IntegerAnalysis integers;
  DenseMap<Value, Span> spans;
};
} // namespace

void assumeSmallIndices(func::FuncOp kernel) { Bounder(gridOf(kernel)).run(); }

} // namespace mlir::tile
