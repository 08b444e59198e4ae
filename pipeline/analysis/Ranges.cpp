// Upstream's rules for integer ranges, applied only to the values that are asked about. Its
// dataflow analysis would visit all of a kernel's unrolled arithmetic.
#include "pipeline/analysis/Integers.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Loops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile {

static ConstantIntRanges anyValueOf(Value integer) {
  return ConstantIntRanges::maxRange(bitWidthOf(integer.getType()));
}

static ConstantIntRanges indicesUpTo(int64_t greatest) {
  return ConstantIntRanges::fromSigned(APInt(64, 0), APInt(64, greatest));
}

/// Whether the launcher has checked that an argument is not negative.
static bool isRequiredNonNegative(BlockArgument argument) {
  return llvm::any_of(argument.getUsers(), [&](Operation *user) {
    using enum arith::CmpIPredicate;
    auto test = dyn_cast<arith::CmpIOp>(user);
    bool isLeft = test && test.getLhs() == argument;
    return test && test.getPredicate() == (isLeft ? sge : sle) &&
           matchPattern(test.getOperand(isLeft), m_Zero()) &&
           llvm::any_of(test->getUsers(), llvm::IsaPred<RequireOp>);
  });
}

ConstantIntRanges IntegerAnalysis::inferRange(Value integer) {
  auto of = [&](Value operand) { return ranges.of(operand, anyValueOf(operand)); };
  ConstantIntRanges range = anyValueOf(integer);
  if (scf::ForOp loop = loopCountedBy(integer); loop && !loop.getUnsignedCmp()) {
    APInt low = of(loop.getLowerBound()).smin(), high = of(loop.getUpperBound()).smax();
    if (low.sge(high))
      return range;
    APInt last = high - 1;
    last.clearLowBits(std::min(zeroBits(integer), last.getBitWidth() - 1));
    return ConstantIntRanges::fromSigned(low, llvm::APIntOps::smax(low, last));
  }
  if (auto point = dyn_cast<BlockArgument>(integer)) {
    if (gridAxisOf(point))
      return indicesUpTo(INT32_MAX);
    if (isa<func::FuncOp>(point.getOwner()->getParentOp()) && isRequiredNonNegative(point))
      return ConstantIntRanges::fromSigned(APInt::getZero(range.smax().getBitWidth()),
                                           range.smax());
    auto grid = dyn_cast<GridOp>(point.getOwner()->getParentOp());
    if (!grid)
      return range;
    int64_t count = of(grid.getCounts()[point.getArgNumber()]).smax().getSExtValue();
    return indicesUpTo(std::max<int64_t>(count, 1) - 1);
  }

  Operation *op = integer.getDefiningOp();
  // The launcher checks these.
  if (isa<SizeOp, StrideOp>(op))
    return indicesUpTo(INT32_MAX);
  if (isa<vector::StepOp>(op))
    return indicesUpTo(shapeOf(integer).elements() - 1);
  if (isa<vector::BroadcastOp, vector::TransposeOp, vector::ShapeCastOp>(op))
    return of(op->getOperand(0));
  auto rules = dyn_cast<InferIntRangeInterface>(op);
  auto isInteger = [](Type type) { return getElementTypeOrSelf(type).isIntOrIndex(); };
  if (!rules || isa<vector::VectorDialect>(op->getDialect()) ||
      !llvm::all_of(op->getOperandTypes(), isInteger))
    return range;
  auto operands =
      llvm::map_to_vector<3>(op->getOperands(), [&](Value x) { return IntegerValueRange(of(x)); });
  if (ranges.isRuleComplete())
    rules.inferResultRangesFromOptional(operands,
                                        [&](Value result, const IntegerValueRange &found) {
                                          if (result == integer && !found.isUninitialized())
                                            range = found.getValue();
                                        });
  // Upstream gives up on a divisor that may be zero, which spoils the quotient in any case.
  if (isa<arith::DivUIOp, arith::CeilDivUIOp, arith::DivSIOp, arith::CeilDivSIOp,
          arith::FloorDivSIOp>(op) &&
      llvm::all_of(op->getOperands(), [&](Value x) { return of(x).smin().isNonNegative(); }))
    return range.intersection(ConstantIntRanges::fromSigned(
        APInt::getZero(bitWidthOf(integer.getType())), of(op->getOperand(0)).smax()));
  return range;
}

ConstantIntRanges IntegerAnalysis::range(Value integer) {
  return ranges.solve(integer, [&](Value value) { return inferRange(value); });
}

Interval IntegerAnalysis::interval(Value integer) {
  ConstantIntRanges found = range(integer);
  return {found.smin().getSExtValue(), found.smax().getSExtValue()};
}

Interval IntegerAnalysis::interval(const Polynomial &sum) {
  // Wide enough for any product that a polynomial may have.
  constexpr unsigned width = 1024;
  auto wide = [](int64_t x) { return APInt(width, x, /*isSigned=*/true); };
  APInt least = wide(0), greatest = wide(0);
  for (const Monomial &term : sum.terms()) {
    APInt low = wide(term.coefficient), high = low;
    auto multiply = [&](const Interval &by) {
      std::array corners{low * wide(by.least), low * wide(by.greatest), high * wide(by.least),
                         high * wide(by.greatest)};
      llvm::sort(corners, [](const APInt &x, const APInt &y) { return x.slt(y); });
      low = corners.front(), high = corners.back();
    };
    for (Value factor : term.factors)
      multiply(interval(factor));
    if (term.bit)
      multiply({0, 1});
    least += low, greatest += high;
  }
  return {least.truncSSat(64).getSExtValue(), greatest.truncSSat(64).getSExtValue()};
}

} // namespace mlir::tile
