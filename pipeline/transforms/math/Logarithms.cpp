#include "pipeline/transforms/math/Functions.h"

#include <bit>
#include <numbers>

namespace mlir::tile {

using std::numbers::ln2, std::numbers::log2e, std::numbers::log10e;

/// A positive x as 2^whole times (1 + rest), with the second factor between 1 / sqrt 2 and sqrt 2.
FunctionBuilder::Split FunctionBuilder::splitMantissa(Value x) {
  // A subnormal is its bits, as a whole number, times the smallest one.
  Type type = getElementTypeOrSelf(x);
  int fractionBits = fractionBitsOf(x);
  Value subnormal = ltUnsigned(bitsOf(x), int64_t{1} << fractionBits);
  Value bits = bitsOf(select(subnormal, toFloat(bitsOf(x), type), x));
  Value exponent =
      shiftRight(sub(bits, bitsOf(constant(x.getType(), std::numbers::sqrt2 / 2))), fractionBits);
  Value mantissa = bitcast(sub(bits, shiftLeft(exponent, fractionBits)), type);
  exponent = select(subnormal, sub(exponent, biasOf(x) + fractionBits - 1), exponent);
  return {toFloat(exponent, type), exponent, sub(mantissa, 1)};
}

Value FunctionBuilder::log1pNear0(Value m) {
  if (isF64(m)) {
    // 2s + 2s^3 / 3 + ..., where s = m / (2 + m), and so 2s = m - s m.
    Value s = div(m, add(m, 2)), square = mul(s, s);
    Value series = polynomial(square, 11, [](int n) { return 2.0 / (2 * n + 3); });
    return fma(s, fma(square, series, negate(m)), m);
  }
  // -1/2, then (log(1 + m) - m + m^2 / 2) / m^3
  Value tail = polynomial(m, {-0.5, 0.333333105, -0.249999866, 0.200021461, -0.166692168,
                              0.142200202, -0.123855561, 0.118651427, -0.117806807, 0.0692100078});
  return fma(mul(m, m), tail, m);
}

/// `result`, except where x is zero, negative, infinite or NaN.
Value FunctionBuilder::withLogLimits(Value x, Value result) {
  Value bits = bitsOf(x);
  result = select(ltUnsigned(bits, bitsOf(constant(x.getType(), infinity))), result,
                  select(lt(bits, 0), nan, convert(x, getElementTypeOrSelf(result))));
  return select(eq(shiftLeft(bits, 1), 0), -infinity, result);
}

Value FunctionBuilder::log(Value x) {
  double high = isF64(x) ? ln2High : 0x1.62e4p-1;
  Split split = splitMantissa(x);
  return withLogLimits(
      x, fma(split.whole, high, fma(split.whole, ln2High - high + ln2Low, log1pNear0(split.rest))));
}

Value FunctionBuilder::log2(Value x) {
  Split split = splitMantissa(x);
  return withLogLimits(x, fma(log1pNear0(split.rest), log2e, split.whole));
}

Value FunctionBuilder::log10(Value x) {
  constexpr double high = 0x1.344p-2, rest = 4.605038981195214e-06; // Of log10(2).
  Split split = splitMantissa(x);
  Value low = fma(split.whole, rest, mul(log1pNear0(split.rest), log10e));
  return withLogLimits(x, fma(split.whole, high, low));
}

Value FunctionBuilder::log1p(Value x) {
  // Adds back what rounding the sum lost.
  Value sum = add(x, 1), lost = sub(x, sub(sum, 1));
  Value correction = select(both(lt(0, sum), lt(sum, 0x1p53)), div(lost, sum), 0);
  return select(lt(abs(x), isF64(x) ? 0x1p-53 : 0x1p-24), x, add(log(sum), correction));
}

/// Past this, x^2 + 1 is x^2.
constexpr double huge = 0x1p28;

Value FunctionBuilder::asinh(Value x) {
  Value size = abs(x), square = mul(x, x), isHuge = lt(huge, size);
  Value excess = add(size, div(square, add(sqrt(add(square, 1)), 1)));
  Value logarithm = log1p(select(isHuge, size, excess));
  return withSign(select(isHuge, add(log(size), ln2), logarithm), x);
}

Value FunctionBuilder::acosh(Value x) {
  Value above = sub(x, 1);
  Value logarithm = log1p(add(above, sqrt(mul(above, add(x, 1)))));
  return select(lt(x, 1), nan, select(lt(huge, x), add(log(x), ln2), logarithm));
}

Value FunctionBuilder::atanh(Value x) {
  Value size = abs(x), twice = add(size, size);
  Value half = mul(log1p(div(twice, sub(1, size))), 0.5);
  return select(lt(1, size), nan, withSign(half, x));
}

} // namespace mlir::tile
