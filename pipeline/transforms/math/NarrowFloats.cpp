// f32 has more than twice the digits of any narrower float, so a sum, product, quotient or root
// that is rounded first to f32 and then to the narrow type is still rounded correctly.
#include "pipeline/transforms/math/NarrowFloats.h"

#include "pipeline/analysis/Conversions.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/FloatFormat.h"
#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <bit>
#include <cmath>

namespace mlir::tile {
namespace {
constexpr int f32FractionBits = 23, f32Bias = 127;
constexpr int64_t f32Magnitude = 0x7FFFFFFF, f32Infinity = 0x7F800000, f32NaN = 0x7FC00000;

int droppedBits(const FloatFormat &format) { return f32FractionBits - format.fractionBits; }

/// What to subtract from an f32's exponent and fraction, once the dropped bits are gone.
int64_t rebias(const FloatFormat &format) {
  return int64_t{f32Bias - format.bias} << format.fractionBits;
}

// f8E8M0FNU is the exponent of an f32, but its least number is 2^-127, which f32 holds as a
// subnormal.
constexpr int64_t leastPowerOfTwo = 1 << (f32FractionBits - 1);

Value widenPowerOfTwo(ArithBuilder &b, Value code, const FloatFormat &format) {
  Value bits = b.max(b.shiftLeft(code, f32FractionBits), leastPowerOfTwo);
  return b.select(b.eq(code, format.nan), f32NaN, bits);
}

/// A tie goes to the larger.
Value nearestPowerOfTwo(ArithBuilder &b, Value magnitude, const FloatFormat &format) {
  Value code = b.shiftRightUnsigned(b.add(magnitude, leastPowerOfTwo), f32FractionBits);
  return b.select(b.lt(magnitude, leastPowerOfTwo * 3 / 2), 0, b.min(code, format.nan));
}

Value nearestCode(ArithBuilder &b, Value magnitude, const FloatFormat &format) {
  int dropped = droppedBits(format);
  Value isOdd = b.bitAnd(b.shiftRightUnsigned(magnitude, dropped), 1);
  Value raised = b.add(b.add(magnitude, (1 << (dropped - 1)) - 1), isOdd);
  Value code = b.sub(b.shiftRightUnsigned(raised, dropped), rebias(format));
  if (format.bias != f32Bias) {
    // Adding a number whose last digit is the smallest subnormal makes the adder do the rounding.
    auto anchor = float(std::ldexp(format.leastSubnormal(), f32FractionBits));
    Value sum = b.add(b.bitcast(magnitude, b.getF32Type()), anchor);
    Value subnormal = b.sub(b.bitcast(sum, b.getI32Type()), std::bit_cast<int32_t>(anchor));
    Value isSubnormal = b.lt(magnitude, (f32Bias + 1 - format.bias) << f32FractionBits);
    code = b.min(b.select(isSubnormal, subnormal, code), format.overflow);
  }
  return b.select(b.lt(f32Infinity, magnitude), format.nan, code);
}

} // namespace

Value widen(ArithBuilder &b, Value x) {
  FloatFormat format(getElementTypeOrSelf(x));
  Value bits = b.convertUnsigned(b.bitsOf(x), b.getI32Type());
  if (!format.hasZero)
    return b.bitcast(widenPowerOfTwo(b, bits, format), b.getF32Type());
  if (format.bias == f32Bias)
    return b.bitcast(b.shiftLeft(bits, droppedBits(format)), b.getF32Type());

  Value magnitude = b.bitAnd(bits, format.signBit - 1);
  Value normal = b.shiftLeft(b.add(magnitude, rebias(format)), droppedBits(format));
  Value count =
      arith::SIToFPOp::create(b, ArithBuilder::withElement(x.getType(), b.getF32Type()), magnitude);
  Value subnormal = b.bitcast(b.mul(count, format.leastSubnormal()), b.getI32Type());
  Value wide = b.select(b.lt(magnitude, 1 << format.fractionBits), subnormal, normal);
  if (format.hasInfinity) {
    wide = b.select(b.eq(magnitude, format.overflow), f32Infinity, wide);
    wide = b.select(b.lt(format.overflow, magnitude), f32NaN, wide);
  } else if (format.hasNaN) {
    wide = b.select(b.eq(format.hasNegativeZero ? magnitude : bits, format.nan), f32NaN, wide);
  }
  Value sign = b.shiftLeft(b.bitAnd(bits, format.signBit), 32 - format.width);
  return b.bitcast(b.bitOr(wide, sign), b.getF32Type());
}

Value narrow(ArithBuilder &b, Value x, Type element) {
  FloatFormat format(element);
  Value bits = b.bitcast(x, b.getI32Type()), magnitude = b.bitAnd(bits, f32Magnitude);
  Value code = (format.hasZero ? nearestCode : nearestPowerOfTwo)(b, magnitude, format);
  if (format.signBit) {
    Value withSign = b.bitOr(code, b.shiftLeft(b.shiftRightUnsigned(bits, 31), format.width - 1));
    code = format.hasNegativeZero ? withSign : b.select(b.eq(code, 0), code, withSign);
  }
  return b.bitcast(b.convert(code, b.getIntegerType(format.width)), element);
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

/// An assertion or the grid may depend on it, and the launcher's expressions have no bits of
/// floats.
bool isArgumentExtension(Operation *op) {
  auto argument = isa<arith::ExtFOp>(op) ? dyn_cast<BlockArgument>(op->getOperand(0)) : nullptr;
  return argument && isa<func::FuncOp>(argument.getOwner()->getParentOp()) &&
         isNarrowFloat(argument.getType()) && !argument.getType().isF16();
}

/// Adds what makes the dropped bits carry exactly where the mode rounds away from zero.
Value roundToTf32(ToTf32Op op, ArithBuilder &b) {
  using enum arith::RoundingMode;
  constexpr int64_t dropped = 13, unit = 1 << dropped;
  Value x = op.getSource();
  if (getElementTypeOrSelf(x).isF64())
    x = roundToOdd(b, x);
  Value bits = b.bitsOf(x), raised = bits;
  if (op.getMode() == to_nearest_even)
    raised = b.add(b.add(bits, unit / 2 - 1), b.bitAnd(b.shiftRightUnsigned(bits, dropped), 1));
  else if (op.getMode() == to_nearest_away)
    raised = b.add(bits, unit / 2);
  else if (op.getMode() != toward_zero)
    raised = b.select(op.getMode() == upward ? b.le(0, bits) : b.lt(bits, 0), b.add(bits, unit - 1),
                      bits);
  return b.bitcast(b.select(b.ne(x, x), f32NaN, b.bitAnd(raised, -unit)), b.getF32Type());
}

struct ThroughF32 : RewritePattern {
  ThroughF32(MLIRContext *context, const Chip &chip)
      : RewritePattern(MatchAnyOpTypeTag(), 2, context), chip(chip) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    if (!isElementwise(op) || isa<arith::SelectOp, arith::BitcastOp>(op) ||
        (llvm::none_of(op->getOperandTypes(), isNarrowFloat) &&
         llvm::none_of(op->getResultTypes(), isNarrowFloat)))
      return failure();
    if (isConvertedInPairs(op, chip))
      return failure();
    ArithBuilder b(op->getLoc(), rewriter);
    if (!isa<arith::ExtFOp, arith::TruncFOp>(op))
      return compute(op, b, rewriter);
    Value result = convert(b, op);
    if (result)
      rewriter.replaceOp(op, result);
    return success(bool(result));
  }

  /// Null if the chip makes this conversion itself.
  Value convert(ArithBuilder &b, Operation *op) const {
    auto isNative = [&](Type type) { return type.isF16() || (type.isBF16() && chip.convertsBf16); };
    Value x = op->getOperand(0);
    Type from = getElementTypeOrSelf(x), to = getElementTypeOrSelf(op->getResult(0));
    auto inPairs = [&](Type source, Type result) {
      return isTile(x) && convertsInPairs(source, result, chip);
    };
    if (from.isF64())
      return b.convert(roundToOdd(b, x), to);
    if (from.isF32())
      return isNative(to) ? Value() : narrow(b, x, to);
    if (inPairs(from, b.getF16Type()) && isa<arith::ExtFOp>(op))
      return b.convert(b.convert(x, b.getF16Type()), to);
    if (isArgumentExtension(op))
      return to.isF32() ? Value() : b.convert(b.convert(x, b.getF32Type()), to);
    if (!isNative(from))
      return b.convert(widen(b, x), to);
    if (!isNarrowFloat(to))
      return nullptr;
    Value wide = b.convert(x, b.getF32Type());
    if (!inPairs(b.getF32Type(), to))
      return narrow(b, wide, to);
    return arith::TruncFOp::create(b, op->getResult(0).getType(), wide, nullptr,
                                   cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr());
  }

  static LogicalResult compute(Operation *op, ArithBuilder &b, PatternRewriter &rewriter) {
    Type narrowType = getElementTypeOrSelf(op->getResult(0));
    if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::NegFOp>(op) && narrowType.isF16())
      return failure();
    // These change the sign alone, even of a NaN, which a conversion need not keep.
    if (isa<arith::NegFOp, math::AbsFOp>(op) && FloatFormat(narrowType).hasNegativeZero) {
      unsigned width = narrowType.getIntOrFloatBitWidth();
      Value bits = b.bitsOf(op->getOperand(0));
      bits = isa<arith::NegFOp>(op) ? b.bitXor(bits, llvm::minIntN(width))
                                    : b.bitAnd(bits, llvm::maxIntN(width));
      return rewriter.replaceOp(op, b.bitcast(bits, narrowType)), success();
    }
    // An integer that f32 cannot hold overflows all the narrow types but those with its exponents.
    if (isa<arith::SIToFPOp, arith::UIToFPOp>(op) && FloatFormat(narrowType).bias == f32Bias &&
        storageBytes(op->getOperand(0).getType()) > 2) {
      Value wide = roundToOdd(b, op->getOperand(0), isa<arith::SIToFPOp>(op));
      return rewriter.replaceOp(op, b.convert(wide, narrowType)), success();
    }
    OperationState state(op->getLoc(), op->getName(), {}, {}, op->getAttrs());
    for (Value operand : op->getOperands())
      state.addOperands(isNarrowFloat(operand.getType()) ? b.convert(operand, b.getF32Type())
                                                         : operand);
    for (Type type : op->getResultTypes())
      state.addTypes(isNarrowFloat(type) ? ArithBuilder::withElement(type, b.getF32Type()) : type);
    rewriter.replaceOp(op, llvm::map_to_vector(b.create(state)->getResults(), [&](Value result) {
                         return b.convert(result, narrowType);
                       }));
    return success();
  }

  const Chip &chip;
};
} // namespace

void expandArgumentExtensions(func::FuncOp kernel) {
  kernel.walk([](arith::ExtFOp op) {
    if (!isArgumentExtension(op))
      return;
    ArithBuilder b(op);
    op.replaceAllUsesWith(b.convert(widen(b, op.getIn()), op.getType()));
    op.erase();
  });
}

void populateNarrowFloatExpansions(RewritePatternSet &patterns, const Chip &chip) {
  patterns.add<ThroughF32>(patterns.getContext(), chip);
  addRule(patterns, roundToTf32);
}

} // namespace mlir::tile
