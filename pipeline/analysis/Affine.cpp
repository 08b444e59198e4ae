// Affine forms: integers, and tiles of them, as sums.
#include "pipeline/analysis/Integers.h"
#include "pipeline/analysis/Rearrangement.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile {

/// A longer sum is one term. Each link of a chain of additions would copy all before it.
constexpr size_t maxAffineTerms = 32;

void Affine::add(const Affine &other, int64_t factor) {
  auto accumulate = [&](int64_t &sum, int64_t x) { sum = int64_t(sum + uint64_t(x) * factor); };
  accumulate(constant, other.constant);
  for (auto [term, x] : other.terms)
    accumulate(terms[term], x);
  for (auto [bit, x] : other.weights)
    accumulate(weights[bit], x);
  terms.remove_if([](const auto &entry) { return !entry.second; });
  if (other.unknown)
    unknown = unknown.value_or(0) | *other.unknown;
}

std::pair<int64_t, int64_t> Affine::spread(const TileShape &shape) const {
  int64_t least = 0, greatest = 0;
  auto reach = [&](int64_t x) { (x < 0 ? least : greatest) += x; };
  for (unsigned dim = 0; dim < shape.rank(); ++dim) {
    SmallVector<Bits> bits = splitBits(shape.mask(dim));
    auto isEven = [&](Bits bit) { return weight(bit) == weight(bits[0]) * (bit / bits[0]); };
    if (!bits.empty() && llvm::all_of(bits, isEven))
      reach(weight(bits[0]) * (shape.size(dim) - 1));
    else
      llvm::for_each(bits, [&](Bits bit) { reach(weight(bit)); });
  }
  return {least, greatest};
}

static std::optional<Affine> ofConstant(arith::ConstantOp op) {
  if (APInt splat; matchPattern(op.getResult(), m_ConstantInt(&splat)))
    return Affine{splat.getSExtValue()};
  TileShape shape = shapeOf(op);
  auto values = cast<DenseElementsAttr>(op.getValue()).getValues<APInt>();
  auto at = [&](Bits index) { return uint64_t(values[shape.ordinal(index)].getSExtValue()); };
  Affine sum{int64_t(at(0))};
  for (Bits bit : splitBits(shape.allBits()))
    sum.weights[bit] = int64_t(at(bit) - at(0));
  for (Bits index = 1; index <= shape.allBits(); ++index)
    if (shape.contains(index) &&
        at(index) - at(index & (index - 1)) != uint64_t(sum.weight(index & -index)))
      return std::nullopt;
  return sum;
}

static Affine rearranged(const Affine &source, const LinearMap &sourceIndex) {
  Affine sum{source.constant, source.terms};
  if (source.unknown)
    sum.unknown = 0;
  for (auto [number, image] : llvm::enumerate(sourceIndex.getImages())) {
    sum.weights[Bits{1} << number] = source.weight(image);
    if (source.unknown.value_or(0) & image)
      *sum.unknown |= Bits{1} << number;
  }
  return sum;
}

std::optional<Affine> IntegerAnalysis::takeApart(Operation *op) {
  using namespace arith;
  Affine sum;
  if (auto constant = dyn_cast<ConstantOp>(op))
    return ofConstant(constant);
  if (isa<vector::StepOp>(op)) {
    for (Bits bit : splitBits(shapeOf(op->getResult(0)).allBits()))
      sum.weights[bit] = bit;
    return sum;
  }
  if (std::optional<LinearMap> source = sourceIndexOf(op))
    return rearranged(affineForms.of(op->getOperand(0)), *source);
  if (isa<vector::BroadcastOp, IndexCastOp, ExtSIOp, TruncIOp>(op))
    return affineForms.of(op->getOperand(0));
  if (isa<AddIOp, SubIOp>(op)) {
    sum = affineForms.of(op->getOperand(0));
    sum.add(affineForms.of(op->getOperand(1)), isa<AddIOp>(op) ? 1 : -1);
    return sum;
  }
  APInt factor;
  if (!isa<MulIOp, ShLIOp>(op) || !matchPattern(op->getOperand(1), m_ConstantInt(&factor)) ||
      (isa<ShLIOp>(op) && factor.uge(63)))
    return std::nullopt;
  sum.add(affineForms.of(op->getOperand(0)),
          isa<MulIOp>(op) ? factor.getSExtValue() : int64_t{1} << factor.getZExtValue());
  return sum;
}

Affine IntegerAnalysis::opaque(Value value) {
  Affine sum;
  if (!isTile(value))
    return sum.terms[value] = 1, sum;
  Operation *op = value.getDefiningOp();
  bool isIntegral = op && isElementwise(op) && llvm::all_of(op->getOperands(), [](Value operand) {
                      return getElementTypeOrSelf(operand).isIntOrIndex();
                    });
  sum.unknown = isIntegral ? 0 : shapeOf(value).allBits();
  for (Value operand : isIntegral ? op->getOperands() : ValueRange()) {
    Affine part = affineForms.of(operand);
    *sum.unknown |= part.unknown.value_or(0);
    for (auto [bit, weight] : part.weights)
      *sum.unknown |= weight ? bit : 0;
  }
  return sum;
}

Affine IntegerAnalysis::affine(Value integer) {
  return affineForms.solve(integer, [&](Value value) {
    Operation *op = value.getDefiningOp();
    bool isConstant = matchPattern(value, m_Constant());
    bool stops = !op || (!isConstant && !isTile(value) && isTerm && isTerm(value));
    std::optional<Affine> sum = stops ? std::nullopt : takeApart(op);
    if (!sum || sum->terms.size() > maxAffineTerms)
      return opaque(value);
    if (!isConstant && storageBytes(value.getType()) < 8 && affineForms.isRuleComplete())
      narrow.push_back(value);
    return *sum;
  });
}

} // namespace mlir::tile
