#include "pipeline/analysis/Polynomial.h"

#include "pipeline/analysis/Integers.h"
#include "pipeline/analysis/Rearrangement.h"

#include "mlir/IR/Matchers.h"

namespace mlir::tile {

/// A larger polynomial is no address, and would make the time to find one quadratic.
constexpr size_t maxMonomials = 48, maxDegree = 6;

std::optional<Monomial> Monomial::over(const Monomial &divisor) const {
  if (divisor.coefficient <= 0 || coefficient % divisor.coefficient)
    return std::nullopt;
  Monomial quotient{coefficient / divisor.coefficient, factors, bit};
  for (Value factor : divisor.factors) {
    auto *found = llvm::find(quotient.factors, factor);
    if (found == quotient.factors.end())
      return std::nullopt;
    quotient.factors.erase(found);
  }
  return quotient;
}

Polynomial Polynomial::coordinate(const TileShape &shape, unsigned dim) {
  Polynomial result;
  for (Bits bit : splitBits(shape.mask(dim)))
    result.add({shape.coordinate(bit, dim), {}, bit});
  return result;
}

void Polynomial::add(const Monomial &term) {
  auto *like = llvm::find_if(sum, [&](const Monomial &other) {
    return other.bit == term.bit && std::ranges::is_permutation(other.factors, term.factors);
  });
  if (like == sum.end())
    like = &sum.emplace_back(term);
  else
    like->coefficient = int64_t(uint64_t(like->coefficient) + term.coefficient);
  if (!like->coefficient)
    sum.erase(like);
}

Polynomial Polynomial::operator+(const Polynomial &other) const {
  Polynomial result = *this;
  for (const Monomial &term : other.sum)
    result.add(term);
  return result;
}

Polynomial Polynomial::operator*(const Polynomial &other) const {
  assert((!bits() || !other.bits()) && "a monomial has at most one index bit");
  Polynomial result;
  for (const Monomial &x : sum)
    for (const Monomial &y : other.sum) {
      Monomial product{int64_t(uint64_t(x.coefficient) * y.coefficient), x.factors, x.bit | y.bit};
      product.factors.append(y.factors);
      result.add(product);
    }
  return result;
}

std::optional<int64_t> Polynomial::asConstant() const {
  if (sum.empty())
    return 0;
  bool isConstant = sum.size() == 1 && sum[0].factors.empty() && !sum[0].bit;
  return isConstant ? std::optional(sum[0].coefficient) : std::nullopt;
}

Bits Polynomial::bits() const {
  Bits all = 0;
  for (const Monomial &term : sum)
    all |= term.bit;
  return all;
}

Polynomial Polynomial::weight(Bits bit) const {
  Polynomial result;
  for (const Monomial &term : sum)
    if (term.bit == bit)
      result.add({term.coefficient, term.factors});
  return result;
}

Polynomial Polynomial::rearranged(const LinearMap &sourceIndex) const {
  Polynomial result = weight(0);
  for (auto [number, image] : llvm::enumerate(sourceIndex.getImages()))
    if (image)
      result = result + weight(image) * Monomial{1, {}, Bits{1} << number};
  return result;
}

/// Whether an addition, subtraction, product, left shift or cast gives what it would on signed
/// integers of 64 bits.
bool IntegerAnalysis::isExact(Operation *op) {
  using namespace arith;
  unsigned width = bitWidthOf(op->getResult(0).getType());
  auto fits = [&](const Interval &x) {
    return x.isWithin(llvm::minIntN(width), llvm::maxIntN(width));
  };
  if (isa<IndexCastUIOp, ExtUIOp>(op) && interval(op->getOperand(0)).least < 0)
    return false;
  auto flags = dyn_cast<ArithIntegerOverflowFlagsInterface>(op);
  if (width == 64 || (flags && flags.hasNoSignedWrap()))
    return true;
  Interval x = interval(op->getOperand(0));
  if (op->getNumOperands() == 1)
    return fits(x);
  // Each of these ops has its extremes at the corners.
  Interval y = interval(op->getOperand(1));
  // A sum that only fills in an operand's zero bits has no carry, though that operand may have
  // wrapped.
  auto fillsIn = [&](Value aligned, const Interval &low) {
    return low.isWithin(0, (int64_t{1} << std::min(zeroBits(aligned), width - 1)) - 1);
  };
  if (isa<AddIOp>(op) && (fillsIn(op->getOperand(0), y) || fillsIn(op->getOperand(1), x)))
    return true;
  for (int64_t lhs : {x.least, x.greatest})
    for (int64_t rhs : {y.least, y.greatest}) {
      int64_t corner = isa<AddIOp>(op)   ? lhs + rhs
                       : isa<SubIOp>(op) ? lhs - rhs
                       : isa<MulIOp>(op) ? lhs * rhs
                                         : lhs << std::clamp<int64_t>(rhs, 0, 32);
      if (width > 32 || !fits({corner, corner}))
        return false;
    }
  return true;
}

/// A loop's variable over its step, times that step, is the variable again.
template <typename Answers>
static Polynomial undoDivisions(const Polynomial &product, IntegerAnalysis &integers,
                                Answers &answers) {
  auto undo = [&](Monomial term) -> Polynomial {
    for (Value &factor : term.factors) {
      auto quotient = factor.getDefiningOp<arith::DivUIOp>();
      int64_t divisor = quotient ? getConstantIntValue(quotient.getRhs()).value_or(0) : 0;
      if (divisor < 2 || !llvm::isPowerOf2_64(divisor) || term.coefficient % divisor ||
          integers.zeroBits(quotient.getLhs()) < llvm::Log2_64(divisor) ||
          integers.interval(quotient.getLhs()).least < 0)
        continue;
      if (std::optional<Polynomial> whole = answers.of(quotient.getLhs())) {
        term.coefficient /= divisor;
        term.factors.erase(&factor);
        return *whole * term;
      }
    }
    return term;
  };
  return llvm::sum_of(llvm::map_range(product.terms(), undo), Polynomial());
}

std::optional<Polynomial> IntegerAnalysis::expand(Operation *op, Polynomials &answers,
                                                  bool mayWrap) {
  using namespace arith;
  if (isa<ConstantOp, vector::StepOp>(op)) {
    Affine form = affine(op->getResult(0));
    Polynomial sum = form.constant;
    for (auto [bit, weight] : form.weights)
      sum = sum + Monomial{weight, {}, bit};
    return form.unknown ? std::nullopt : std::optional(sum);
  }
  bool isArithmetic =
      isa<AddIOp, SubIOp, MulIOp, ShLIOp, IndexCastOp, IndexCastUIOp, ExtSIOp, ExtUIOp, TruncIOp>(
          op);
  std::optional<LinearMap> source = sourceIndexOf(op);
  auto isWide = [](Type type) { return bitWidthOf(type) >= 32; };
  auto keepsLowBits = [&] {
    return llvm::all_of(op->getOperandTypes(), isWide) &&
           llvm::all_of(op->getResultTypes(), isWide) && !isa<ShLIOp>(op);
  };
  if (isArithmetic ? !(mayWrap && keepsLowBits()) && !isExact(op)
                   : !source && !isa<vector::BroadcastOp>(op))
    return std::nullopt;
  std::optional<Polynomial> x = answers.of(op->getOperand(0));
  if (op->getNumOperands() == 1)
    return x && source ? x->rearranged(*source) : x;
  std::optional<Polynomial> y = answers.of(op->getOperand(1));
  if (!x || !y)
    return std::nullopt;
  if (isa<AddIOp, SubIOp>(op))
    return isa<AddIOp>(op) ? *x + *y : *x - *y;
  if (isa<MulIOp>(op))
    return x->bits() && y->bits() ? std::nullopt
                                  : std::optional(undoDivisions(*x * *y, *this, answers));
  int64_t distance = y->asConstant().value_or(-1);
  return 0 <= distance && distance < 63 ? std::optional(*x * (int64_t{1} << distance))
                                        : std::nullopt;
}

std::optional<Polynomial> IntegerAnalysis::expand(Value integer, Polynomials &answers,
                                                  bool mayWrap) {
  return answers.solve(integer, [&](Value value) -> std::optional<Polynomial> {
    Operation *op = value.getDefiningOp();
    std::optional<Polynomial> sum = op ? expand(op, answers, mayWrap) : std::nullopt;
    auto isShort = [](const Monomial &term) { return term.factors.size() <= maxDegree; };
    if (sum && sum->terms().size() <= maxMonomials && llvm::all_of(sum->terms(), isShort))
      return sum;
    return isTile(value) ? std::nullopt : std::optional(Polynomial::of(value));
  });
}

std::optional<Polynomial> IntegerAnalysis::polynomial(Value integer) {
  return expand(integer, polynomials, /*mayWrap=*/false);
}

std::optional<Polynomial> IntegerAnalysis::polynomialModulo32(Value integer) {
  return expand(integer, wrappedPolynomials, /*mayWrap=*/true);
}

} // namespace mlir::tile
