#include "pipeline/transforms/pipelining/Prefix.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile {

// With factors and terms this small, no sum overflows. The prefix is empty if a term is not.
constexpr int64_t maxFactor = 1 << 16, maxTerm = int64_t{1} << 40;

static bool isSmall(int64_t x, int64_t most) { return -most <= x && x <= most; }

static bool isSmall(const Affine &sum) {
  return isSmall(sum.constant, maxTerm) &&
         llvm::all_of(sum.terms, [](auto entry) { return isSmall(entry.second, maxFactor); });
}

/// The constant by which `op` divides, rounding down what is not negative. Otherwise 0.
static int64_t divisorOf(Operation *op) {
  std::optional<int64_t> divisor = isa_and_present<arith::DivUIOp, arith::DivSIOp>(op)
                                       ? getConstantIntValue(op->getOperand(1))
                                       : std::nullopt;
  return divisor > 0 && divisor <= maxFactor ? *divisor : 0;
}

/// `sign` times the greatest or the least element of `value`, as a sum of scalars.
static std::optional<Affine> extremeOf(Value value, int64_t sign, IntegerAnalysis &analysis) {
  Affine sum;
  sum.add(analysis.affine(value), sign);
  if (sum.unknown || !isSmall(sum) ||
      llvm::any_of(sum.weights, [](auto entry) { return !isSmall(entry.second, maxTerm); }))
    return std::nullopt;
  sum.constant += isTile(value) ? sum.spread(shapeOf(value)).second : 0;
  sum.weights.clear();
  return sum;
}

/// Adds to `into` sums of the counter and invariants that, if none is above 0, keep `sum` so.
bool Prefix::reduce(Affine sum, IntegerAnalysis &analysis, SmallVectorImpl<Affine> &into) {
  auto *varying = llvm::find_if(sum.terms, [&](auto term) {
    return term.first != loop.getInductionVar() && !loop.isDefinedOutsideOfLoop(term.first);
  });
  if (varying == sum.terms.end())
    return sum.terms.empty() ? sum.constant <= 0 : (into.push_back(sum), true);
  auto [term, factor] = *varying;
  sum.terms.erase(varying);
  Operation *op = term.getDefiningOp();
  auto holdsWith = [&](unsigned operand) {
    std::optional<Affine> part = extremeOf(op->getOperand(operand), factor, analysis);
    SmallVector<Affine, 0> found;
    if (!part || !reduce((part->add(sum, 1), *part), analysis, found))
      return false;
    return into.append(found), true;
  };
  // A quotient, such as the number of a group's scale, is at most its fraction.
  if (int64_t divisor = divisorOf(op); divisor && factor > 0) {
    Affine rest = std::exchange(sum, {});
    sum.add(rest, divisor);
    // A dividend that the counter only raises must not be negative at the start.
    std::optional<Affine> negated = extremeOf(op->getOperand(0), -1, analysis);
    if (negated && negated->terms.lookup(loop.getInductionVar()) < 0)
      negated->terms.erase(loop.getInductionVar());
    return isSmall(sum) && negated && reduce(*negated, analysis, into) && holdsWith(0);
  }
  if (!isa_and_present<arith::MinSIOp, arith::MaxSIOp>(op))
    return false;
  if (isa<arith::MaxSIOp>(op) == (factor > 0))
    return holdsWith(0) && holdsWith(1);
  // Either operand will do. A constant is best if it settles the matter.
  return (sum.terms.empty() && holdsWith(1)) || holdsWith(0);
}

bool Prefix::keepOrdered(Value x, int64_t gap, Value y, bool isUnsigned) {
  IntegerAnalysis analysis([&](Value scalar) { return loop.isDefinedOutsideOfLoop(scalar); });
  std::optional<Affine> excess = extremeOf(x, 1, analysis), least = extremeOf(y, -1, analysis);
  if (!excess || !least)
    return false;
  excess->add(*least, 1);
  excess->constant += gap;
  SmallVector<Affine, 0> found;
  auto slopeOf = [&](const Affine &sum) { return sum.terms.lookup(loop.getInductionVar()); };
  if (!reduce(*excess, analysis, found) ||
      llvm::any_of(found, [&](const Affine &sum) { return slopeOf(sum) < 0; }))
    return false;
  bool ends = llvm::any_of(found, slopeOf);

  auto keepWithin = [&](Value value, int64_t sign, int64_t most) {
    std::optional<Affine> sum = extremeOf(value, sign, analysis);
    return sum && reduce((sum->constant -= most, *sum), analysis, found);
  };
  if (isUnsigned && !keepWithin(x, -1, 0))
    return false;
  // The list grows as it is worked through.
  for (size_t next = 0; next < analysis.narrowValues().size();) {
    Value narrow = analysis.narrowValues()[next++];
    int64_t most = llvm::maxIntN(getElementTypeOrSelf(narrow).getIntOrFloatBitWidth());
    if (!keepWithin(narrow, 1, most) || !keepWithin(narrow, -1, most))
      return false;
  }
  sums.append(found);
  endedByLast = ends;
  return true;
}

Value Prefix::build(ArithBuilder &b) const {
  Value trips = loop.getUpperBound(), holds;
  llvm::SetVector<Value> terms;
  for (const Affine &sum : sums) {
    Value room = b.index(-sum.constant);
    int64_t slope = 0;
    for (auto [term, factor] : sum.terms)
      if (term == loop.getInductionVar())
        slope = factor;
      else
        terms.insert(term), room = b.sub(room, b.mul(b.convert(term, b.getIndexType()), factor));
    holds = b.both(holds, b.le(0, room));
    if (slope > 0)
      trips = b.min(trips, b.add(b.divUnsigned(room, slope), 1));
  }
  for (Value term : terms)
    if (storageBytes(term.getType()) == 8 && !term.getDefiningOp<SizeOp>())
      holds = b.both(holds, b.ltUnsigned(b.add(term, maxTerm), 2 * maxTerm));
  return b.max(holds ? b.select(holds, trips, 0) : trips, 0);
}

} // namespace mlir::tile
