// f32 has more than twice the digits of any narrower float, so a sum, product, quotient or root
// that is rounded first to f32 and then to the narrow type is still rounded correctly.
#include "pipeline/transforms/math/NarrowFloats.h"

#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <bit>
#include <cmath>

namespace mlir::tile {
namespace {
constexpr int f32FractionBits = 23, f32Bias = 127;
constexpr int64_t f32Magnitude = 0x7FFFFFFF, f32Infinity = 0x7F800000, f32NaN = 0x7FC00000;

/// The encoding of a narrow float.
struct Format {
  explicit Format(Type element) {
    auto type = cast<FloatType>(element);
    const llvm::fltSemantics &semantics = type.getFloatSemantics();
    width = int(type.getWidth());
    fractionBits = int(APFloat::semanticsPrecision(semantics)) - 1;
    bias = 1 - APFloat::semanticsMinExponent(semantics);
    nan = int64_t(APFloat::getQNaN(semantics).bitcastToAPInt().getZExtValue());
    overflow = int64_t(APFloat::getLargest(semantics).bitcastToAPInt().getZExtValue()) + 1;
  }
  int droppedBits() const { return f32FractionBits - fractionBits; }
  /// What to subtract from an f32's exponent and fraction, once the dropped bits are gone.
  int64_t rebias() const { return int64_t{f32Bias - bias} << fractionBits; }
  double smallest() const { return std::ldexp(1.0, 1 - bias - fractionBits); }

  int width, fractionBits, bias;
  int64_t nan, overflow; ///< The latter is infinity, or NaN in a format that has none.
};

bool isNarrow(Type type) {
  auto element = dyn_cast<FloatType>(getElementTypeOrSelf(type));
  return element && element.getWidth() < 32;
}

} // namespace

Value widen(ArithBuilder &b, Value x) {
  Format format(getElementTypeOrSelf(x));
  Value bits = b.convertUnsigned(b.bitcast(x, b.getIntegerType(format.width)), b.getI32Type());
  if (format.bias == f32Bias)
    return b.bitcast(b.shiftLeft(bits, format.droppedBits()), b.getF32Type());

  int64_t signBit = int64_t{1} << (format.width - 1);
  Value magnitude = b.bitAnd(bits, signBit - 1);
  Value normal = b.shiftLeft(b.add(magnitude, format.rebias()), format.droppedBits());
  Value count =
      arith::SIToFPOp::create(b, ArithBuilder::withElement(x.getType(), b.getF32Type()), magnitude);
  Value subnormal = b.bitcast(b.mul(count, format.smallest()), b.getI32Type());
  Value wide = b.select(b.lt(magnitude, 1 << format.fractionBits), subnormal, normal);
  wide = b.select(b.eq(magnitude, format.overflow),
                  format.overflow == format.nan ? f32NaN : f32Infinity, wide);
  wide = b.select(b.lt(format.overflow, magnitude), f32NaN, wide);
  Value sign = b.shiftLeft(b.bitAnd(bits, signBit), 32 - format.width);
  return b.bitcast(b.bitOr(wide, sign), b.getF32Type());
}

Value narrow(ArithBuilder &b, Value x, Type element) {
  Format format(element);
  Value bits = b.bitcast(x, b.getI32Type()), magnitude = b.bitAnd(bits, f32Magnitude);
  Value isOdd = b.bitAnd(b.shiftRightUnsigned(magnitude, format.droppedBits()), 1);
  Value raised = b.add(b.add(magnitude, (1 << (format.droppedBits() - 1)) - 1), isOdd);
  Value code = b.sub(b.shiftRightUnsigned(raised, format.droppedBits()), format.rebias());
  if (format.bias != f32Bias) {
    // Adding a number whose last digit is the smallest subnormal makes the adder do the rounding.
    auto anchor = float(std::ldexp(format.smallest(), f32FractionBits));
    Value sum = b.add(b.bitcast(magnitude, b.getF32Type()), anchor);
    Value subnormal = b.sub(b.bitcast(sum, b.getI32Type()), std::bit_cast<int32_t>(anchor));
    Value isSubnormal = b.lt(magnitude, (f32Bias + 1 - format.bias) << f32FractionBits);
    code = b.min(b.select(isSubnormal, subnormal, code), format.overflow);
  }
  code = b.select(b.lt(f32Infinity, magnitude), format.nan, code);
  Value sign = b.shiftLeft(b.shiftRightUnsigned(bits, 31), format.width - 1);
  return b.bitcast(b.convert(b.bitOr(code, sign), b.getIntegerType(format.width)), element);
}

namespace {
/// An f64 as an f32 whose last bit records that digits were lost, so that it can be rounded again.
Value roundToOdd(ArithBuilder &b, Value x) {
  Value nearest = b.convert(x, b.getF32Type()), back = b.convert(nearest, b.getF64Type());
  Value bits = b.bitcast(nearest, b.getI32Type());
  Value overshoots = b.lt(math::AbsFOp::create(b, x), math::AbsFOp::create(b, back));
  Value truncated = b.sub(bits, b.convertUnsigned(overshoots, b.getI32Type()));
  return b.bitcast(b.select(b.ne(back, x), b.bitOr(truncated, 1), bits), b.getF32Type());
}

/// Likewise an integer, as an f32.
Value roundToOdd(ArithBuilder &b, Value integer, bool isSigned) {
  Value whole =
      isSigned ? b.convert(integer, b.getI64Type()) : b.convertUnsigned(integer, b.getI64Type());
  Value negative = isSigned ? b.lt(whole, 0) : b.lt(b.constant(whole.getType(), 0), 0);
  Value size = b.select(negative, b.sub(0, whole), whole);
  Value excess =
      b.max(b.sub(64 - (f32FractionBits + 1), math::CountLeadingZerosOp::create(b, size)), 0);
  Value kept = b.shiftLeft(b.shiftRightUnsigned(size, excess), excess);
  Value odd =
      b.bitOr(kept, b.shiftLeft(b.convertUnsigned(b.ne(kept, size), b.getI64Type()), excess));
  Value exact =
      arith::UIToFPOp::create(b, ArithBuilder::withElement(odd.getType(), b.getF32Type()), odd);
  return b.select(negative, arith::NegFOp::create(b, exact), exact);
}

struct ThroughF32 : RewritePattern {
  ThroughF32(MLIRContext *context, bool convertsBf16)
      : RewritePattern(MatchAnyOpTypeTag(), 2, context), convertsBf16(convertsBf16) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    if (!isElementwise(op) || isa<arith::SelectOp, arith::BitcastOp>(op) ||
        (llvm::none_of(op->getOperandTypes(), isNarrow) &&
         llvm::none_of(op->getResultTypes(), isNarrow)))
      return failure();
    ArithBuilder b(op->getLoc(), rewriter);
    if (!isa<arith::ExtFOp, arith::TruncFOp>(op))
      return compute(op, b, rewriter);
    Value result = convert(b, op->getOperand(0), getElementTypeOrSelf(op->getResult(0)));
    if (result)
      rewriter.replaceOp(op, result);
    return success(bool(result));
  }

  /// Null if the chip makes this conversion itself.
  Value convert(ArithBuilder &b, Value x, Type to) const {
    auto isNative = [&](Type type) { return type.isF16() || (type.isBF16() && convertsBf16); };
    Type from = getElementTypeOrSelf(x);
    if (from.isF64())
      return b.convert(roundToOdd(b, x), to);
    if (from.isF32())
      return isNative(to) ? Value() : narrow(b, x, to);
    if (!isNative(from))
      return b.convert(widen(b, x), to);
    return isNarrow(to) ? narrow(b, b.convert(x, b.getF32Type()), to) : Value();
  }

  static LogicalResult compute(Operation *op, ArithBuilder &b, PatternRewriter &rewriter) {
    Type narrowType = getElementTypeOrSelf(op->getResult(0));
    if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::NegFOp>(op) && narrowType.isF16())
      return failure();
    // These change the sign alone, even of a NaN, which a conversion need not keep.
    if (isa<arith::NegFOp, math::AbsFOp>(op)) {
      unsigned width = narrowType.getIntOrFloatBitWidth();
      Value bits = b.bitcast(op->getOperand(0), b.getIntegerType(width));
      bits = isa<arith::NegFOp>(op) ? b.bitXor(bits, llvm::minIntN(width))
                                    : b.bitAnd(bits, llvm::maxIntN(width));
      return rewriter.replaceOp(op, b.bitcast(bits, narrowType)), success();
    }
    // An integer that f32 cannot hold overflows all the narrow types but bf16.
    if (isa<arith::SIToFPOp, arith::UIToFPOp>(op) && narrowType.isBF16() &&
        storageBytes(op->getOperand(0).getType()) > 2) {
      Value wide = roundToOdd(b, op->getOperand(0), isa<arith::SIToFPOp>(op));
      return rewriter.replaceOp(op, b.convert(wide, narrowType)), success();
    }
    OperationState state(op->getLoc(), op->getName(), {}, {}, op->getAttrs());
    for (Value operand : op->getOperands())
      state.addOperands(isNarrow(operand.getType()) ? b.convert(operand, b.getF32Type()) : operand);
    for (Type type : op->getResultTypes())
      state.addTypes(isNarrow(type) ? ArithBuilder::withElement(type, b.getF32Type()) : type);
    rewriter.replaceOp(op, llvm::map_to_vector(b.create(state)->getResults(), [&](Value result) {
                         return b.convert(result, narrowType);
                       }));
    return success();
  }

  bool convertsBf16;
};
} // namespace

void populateNarrowFloatExpansions(RewritePatternSet &patterns, const Chip &chip) {
  patterns.add<ThroughF32>(patterns.getContext(), chip.convertsBf16);
}

} // namespace mlir::tile
