// Block scales. One that is constant along a stretch of k moves into the product, where it
// multiplies that stretch's sum. The others become the arithmetic by which upstream defines them.
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/ir/Target.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {

/// A scale of 8 bits or fewer counts as it is, and a wider one as the nearest power of two.
static Value scaleAs(ArithBuilder &b, Value scale, Type element) {
  if (bitWidthOf(scale.getType()) > 8)
    scale = b.convert(scale, b.getType<Float8E8M0FNUType>());
  return b.convert(scale, element);
}

static Value extendScaled(arith::ScalingExtFOp op, ArithBuilder &b) {
  Type element = getElementTypeOrSelf(op.getType());
  Value value = b.convert(op.getIn(), element);
  return arith::MulFOp::create(b, value, scaleAs(b, op.getScale(), element),
                               op.getFastmath().value_or(arith::FastMathFlags::none));
}

static Value narrowScaled(arith::ScalingTruncFOp op, ArithBuilder &b) {
  Value scale = scaleAs(b, op.getScale(), getElementTypeOrSelf(op.getIn()));
  Value quotient = arith::DivFOp::create(b, op.getIn(), scale,
                                         op.getFastmath().value_or(arith::FastMathFlags::none));
  return arith::TruncFOp::create(b, op.getType(), quotient, op.getRoundingmodeAttr(),
                                 op.getFastmathAttr());
}

/// Whether it is a float whose every value an f16 holds, and which has 8 bits or fewer.
static bool isSmallFloat(Value tile) {
  Type element = getElementTypeOrSelf(tile);
  return isa<FloatType>(element) && bitWidthOf(element) <= 8 && !isa<Float8E8M0FNUType>(element);
}

namespace {
/// A product's operand as small floats times scales, both as they lie before any transpose.
class ScaledOperand {
public:
  static std::optional<ScaledOperand> match(Value operand, Side side) {
    ScaledOperand found;
    if (auto transpose = operand.getDefiningOp<vector::TransposeOp>())
      operand = transpose.getVector(), found.isTransposed = transpose.getPermutation()[0];
    found.kDim = found.isTransposed == (side == Side::Right);
    if (isSmallFloat(operand))
      return found.values = operand, found;
    Operation *op = operand.getDefiningOp();
    // In a type with fewer digits or exponents than bf16 a scale, or its product with a value, may
    // round.
    if (!isa_and_present<arith::ScalingExtFOp, arith::ExtFOp>(op) ||
        !isSmallFloat(op->getOperand(0)) ||
        !isa<BFloat16Type, Float32Type>(getElementTypeOrSelf(operand)))
      return std::nullopt;
    found.values = op->getOperand(0);
    if (auto scaling = dyn_cast<arith::ScalingExtFOp>(op)) {
      // An infinite scale makes a NaN of terms of both signs, which it would not of their sum.
      if (isa<Float8E5M2Type>(getElementTypeOrSelf(scaling.getScale())))
        return std::nullopt;
      found.traceScales(scaling.getScale());
    }
    return found;
  }

  bool hasScales() const { return bool(scales); }
  Type element() const { return getElementTypeOrSelf(values); }

  bool hasOnlyPowersOfTwo() const {
    return !scales || bitWidthOf(scales.getType()) > 8 ||
           isa<Float8E8M0FNUType>(getElementTypeOrSelf(scales));
  }

  /// The longest runs along k that share a scale.
  int64_t stretch() const {
    TileShape shape = shapeOf(values);
    int64_t length = 1;
    while (length < shape.size(kDim) && (!scales || !toScale(shape.along(kDim, length))))
      length *= 2;
    return std::min(length, shape.size(kDim));
  }

  Value buildValues(ArithBuilder &b, Type element) const {
    return oriented(b, b.convert(values, element));
  }

  /// If its floats are read as bytes, has that read give floats, so that it can go straight to an
  /// instruction's buffer.
  void readAsFloats(ArithBuilder b) {
    auto cast = values.getDefiningOp<arith::BitcastOp>();
    auto load = cast ? cast.getIn().getDefiningOp<LoadOp>() : nullptr;
    if (!load || !load->hasOneUse() || !load.getType().getElementType().isInteger(8))
      return;
    b.setInsertionPoint(load);
    IRMapping retyped;
    Value view = b.clone(*viewOf(load), retyped)->getResult(0);
    view.setType(MemRefType::Builder(viewOf(load).getType()).setElementType(element()));
    Value other = b.bitcast(load.getOther(), element());
    auto floats = llvm::cast<LoadOp>(b.clone(*load, retyped));
    floats.getOtherMutable().set(other);
    floats.getResult().setType(llvm::cast<VectorType>(other.getType()));
    values = floats;
  }

  /// Whether it comes as bytes that each hold two neighbours along k.
  bool isPacked() const { return kDim == 1 && packedBytesOf(values); }
  Value buildBytes(ArithBuilder &b) const { return oriented(b, packedBytesOf(values)); }

  /// An `element` for each `length` of k.
  Value buildScales(ArithBuilder &b, int64_t length, Type element) const {
    SmallVector<int64_t> sizes(shapeOf(values).getSizes());
    sizes[kDim] /= length;
    if (!scales)
      return oriented(b, b.constant(VectorType::get(sizes, element), 1));
    if (SplatElementsAttr same; matchPattern(scales, m_Constant(&same))) {
      Value all = arith::ConstantOp::create(b, same.resizeSplat(same.getType().clone(sizes)));
      return oriented(b, scaleAs(b, all, element));
    }
    Value picked = isTile(scales) ? pick(b, sizes, length) : b.broadcast(scales, sizes);
    return oriented(b, scaleAs(b, picked, element));
  }

private:
  void traceScales(Value spread) {
    toScale = LinearMap::identity(shapeOf(spread).indexBits());
    for (scales = spread; Operation *op = scales.getDefiningOp(); scales = op->getOperand(0))
      if (std::optional<LinearMap> source = sourceIndexOf(op))
        toScale = toScale.then(*source);
      else if (isa<vector::BroadcastOp>(op))
        toScale = LinearMap(SmallVector<Bits>(toScale.inputBits(), 0));
      else
        break;
    if (SplatElementsAttr same; matchPattern(scales, m_Constant(&same)))
      toScale = LinearMap(SmallVector<Bits>(toScale.inputBits(), 0));
  }

  Value pick(ArithBuilder &b, ArrayRef<int64_t> sizes, int64_t length) const {
    TileShape from = shapeOf(scales), to = sizes;
    SmallVector<Bits> firsts;
    for (Bits bit : splitBits(to.allBits())) {
      SmallVector<int64_t> coordinates = to.coordinates(bit);
      coordinates[kDim] *= length;
      firsts.push_back(toScale(shapeOf(values).indexOf(coordinates)));
    }
    if (LinearMap(firsts) == LinearMap::identity(from.indexBits()) && keepsPadding(from, to))
      return b.reshape(scales, sizes);
    Value index = b.add(b.shiftLeft(b.iota(sizes, 0), to.shift(0)), b.iota(sizes, 1));
    return TakeOp::create(b, VectorType::get(sizes, getElementTypeOrSelf(scales)), scales,
                          b.apply(LinearMap(firsts), index));
  }

  Value oriented(ArithBuilder &b, Value tile) const {
    return isTransposed ? b.transpose(tile, {1, 0}) : tile;
  }

  Value values, scales; ///< The latter as they were before they were spread, or null.
  LinearMap toScale;    ///< Takes an index of the values to one of the scales.
  bool isTransposed = false;
  unsigned kDim = 0;
};
} // namespace

/// Whether a warp has an instruction that multiplies `element` by itself, in steps that divide what
/// `depthFor` gives for it.
static bool hasInstruction(MmaOp op, Type element,
                           function_ref<int64_t(const MatrixInstruction &)> depthFor) {
  VectorType operand = op.getA().getType().clone(element);
  return llvm::any_of(targetOf(op)->chip.matrixInstructions, [&](const MatrixInstruction &one) {
    return one.issuer == Issuer::Warp && one.takes(operand, operand, op.getType(), depthFor(one));
  });
}

static bool hasInstructionFor(MmaOp op, Type element) {
  return hasInstruction(op, element, [&](const auto &one) { return op.getDepthFor(one); });
}

/// One that applies powers of two itself, if `stretch` elements share each. For elements that
/// `arePacked`, it may take their bytes. Null if there is none.
static const MatrixInstruction *findScalingInstruction(MmaOp op, Type element, int64_t stretch,
                                                       bool arePacked) {
  const Chip &chip = targetOf(op)->chip;
  BlockShape block = BlockShape::of(chip.warpSize, 1 << warpgroupBits);
  for (const MatrixInstruction &one : chip.matrixInstructions) {
    int64_t each = 1 + one.isPacked;
    VectorType operand =
        op.getA().getType().clone(one.isPacked ? IntegerType::get(op.getContext(), 8) : element);
    if (one.scaleStretch && stretch % (each * one.scaleStretch) == 0 &&
        (arePacked || !one.isPacked) &&
        one.takes(operand, operand, op.getType(), op.getStretch() / each) &&
        (one.issuer == Issuer::Warp ||
         accumulatorLayout(one, shapeOf(op), block, /*byRows=*/false)))
      return &one;
  }
  return nullptr;
}

static Value moveScalesIntoProduct(MmaOp op, ArithBuilder &b) {
  if (op.getInstruction() || op.getType().getRank() != 2 || !op.getScales().empty())
    return {};
  std::optional lhs = ScaledOperand::match(op.getA(), Side::Left),
                rhs = ScaledOperand::match(op.getB(), Side::Right);
  if (!lhs || !rhs)
    return {};
  int64_t stretch = std::min(lhs->stretch(), rhs->stretch());
  bool hasScales = lhs->hasScales() || rhs->hasScales();
  if (op.getStretch() % stretch ||
      !hasInstruction(op, b.getF16Type(), [&](auto &) { return stretch; }) ||
      (!hasScales && bitWidthOf(op.getA().getType()) == 16))
    return {};
  Type element = lhs->element() == rhs->element() ? lhs->element() : b.getF16Type();
  const MatrixInstruction *scaling =
      lhs->hasOnlyPowersOfTwo() && rhs->hasOnlyPowersOfTwo()
          ? findScalingInstruction(op, element, stretch, lhs->isPacked() && rhs->isPacked())
          : nullptr;
  bool packs = scaling && scaling->isPacked;
  if (isSmallFloat(op.getA()) && !packs)
    return {};
  SmallVector<Value> scales;
  if (hasScales || packs) {
    Type type = scaling ? Type(b.getType<Float8E8M0FNUType>()) : b.getF32Type();
    int64_t length = scaling ? (1 + packs) * scaling->scaleStretch : stretch;
    scales = {lhs->buildScales(b, length, type), rhs->buildScales(b, length, type)};
  }
  if (scaling && hasScales)
    lhs->readAsFloats(b), rhs->readAsFloats(b);
  Value left = packs ? lhs->buildBytes(b) : lhs->buildValues(b, element),
        right = packs ? rhs->buildBytes(b) : rhs->buildValues(b, element);
  return MmaOp::create(b, op.getType(), left, right, op.getAcc(), scales, StringAttr(), packs);
}

/// Small floats for which the chip has no instruction take that for f16.
static Value widenOperands(MmaOp op, ArithBuilder &b) {
  if (op.getInstruction() || !isSmallFloat(op.getA()) ||
      hasInstructionFor(op, getElementTypeOrSelf(op.getA())) ||
      !hasInstructionFor(op, b.getF16Type()))
    return {};
  auto widened = [&](Value operand) {
    auto transpose = operand.getDefiningOp<vector::TransposeOp>();
    Value stored = transpose ? transpose.getVector() : operand;
    ArithBuilder early(op.getLoc(), b); // Outside any loop that does not change it.
    early.setInsertionPointAfterValue(stored);
    Value wide = early.convert(stored, b.getF16Type());
    return transpose ? early.transpose(wide, transpose.getPermutation()) : wide;
  };
  Value left = widened(op.getA()), right = widened(op.getB());
  return MmaOp::create(b, op.getType(), left, right, op.getAcc(), op.getScales(), StringAttr());
}

void populateSmallProductRules(RewritePatternSet &patterns) {
  addRules(patterns, moveScalesIntoProduct, widenOperands);
}

void populateBlockScaleRules(RewritePatternSet &patterns) {
  addRules(patterns, extendScaled, narrowScaled);
}

} // namespace mlir::tile
