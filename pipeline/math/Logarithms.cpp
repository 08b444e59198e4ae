#include "pipeline/math/Functions.h"

#include <bit>
#include <numbers>

namespace mlir::tile {

using std::numbers::ln2, std::numbers::log2e, std::numbers::log10e;

/// A positive x as 2^whole times (1 + rest), with the second factor between 1 / sqrt 2 and sqrt 2.
FunctionBuilder::Split FunctionBuilder::splitMantissa(Value x) {
  // A subnormal is its bits, as a whole number, times 2^-149.
  Value subnormal = ltUnsigned(bitsOf(x), 1 << 23);
  Value bits = bitsOf(select(subnormal, toFloat(bitsOf(x), getF32Type()), x));
  Value exponent = shiftRight(sub(bits, std::bit_cast<int32_t>(0.70710678F)), 23);
  Value mantissa = bitcast(sub(bits, shiftLeft(exponent, 23)), getF32Type());
  exponent = select(subnormal, sub(exponent, 149), exponent);
  return {toFloat(exponent, getF32Type()), exponent, sub(mantissa, 1)};
}

Value FunctionBuilder::log1pNear0(Value m) {
  // -1/2, then (log(1 + m) - m + m^2 / 2) / m^3
  Value tail = polynomial(m, {-0.5, 0.333333105, -0.249999866, 0.200021461, -0.166692168,
                              0.142200202, -0.123855561, 0.118651427, -0.117806807, 0.0692100078});
  return fma(mul(m, m), tail, m);
}

/// `result`, except where x is zero, negative, infinite or NaN.
Value FunctionBuilder::withLogLimits(Value x, Value result) {
  Value bits = bitsOf(x);
  result = select(ltUnsigned(bits, 0x7F800000), result,
                  select(lt(bits, 0), nan, convert(x, getElementTypeOrSelf(result))));
  return select(eq(shiftLeft(bits, 1), 0), -infinity, result);
}

Value FunctionBuilder::log(Value x) {
  constexpr double high = 0x1.62e4p-1;
  Split split = splitMantissa(x);
  return withLogLimits(
      x, fma(split.whole, high, fma(split.whole, ln2 - high, log1pNear0(split.rest))));
}

Value FunctionBuilder::log2(Value x) {
  Split split = splitMantissa(x);
  return withLogLimits(x, fma(log1pNear0(split.rest), log2e, split.whole));
}

Value FunctionBuilder::log10(Value x) {
  constexpr double high = 0x1.344p-2;
  Split split = splitMantissa(x);
  Value low = fma(split.whole, ln2 * log10e - high, mul(log1pNear0(split.rest), log10e));
  return withLogLimits(x, fma(split.whole, high, low));
}

Value FunctionBuilder::log1p(Value x) {
  // Adds back what rounding the sum lost.
  Value sum = add(x, 1), lost = sub(x, sub(sum, 1));
  Value correction = select(both(lt(0, sum), lt(sum, 0x1p24)), div(lost, sum), 0);
  return select(lt(abs(x), 0x1p-24), x, add(log(sum), correction));
}

/// Past this, x^2 + 1 is x^2.
constexpr double huge = 0x1p14;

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

/// A power magnifies its logarithm's error by up to 128, which f32 has no digits to spare for.
Value FunctionBuilder::log2InF64(Value x) {
  Split split = splitMantissa(x);
  Value m = convert(split.rest, getF64Type()), s = div(m, add(m, 2));
  Value series = polynomial(mul(s, s), {1, 1 / 3.0, 1 / 5.0, 1 / 7.0, 1 / 9.0, 1 / 11.0, 1 / 13.0});
  return withLogLimits(x, fma(mul(s, series), 2 * log2e, convert(split.whole, getF64Type())));
}

Value FunctionBuilder::exp2OfF64(Value x) {
  x = limit(x, -152, 129);
  Split split = nearestInteger(convert(x, getF32Type()));
  Value rest = convert(sub(x, convert(split.whole, getF64Type())), getF32Type());
  return scale(exp2Near0(rest), split.integer);
}

/// `y` may also be an f64, as that of math.fpowi is.
Value FunctionBuilder::pow(Value x, Value y) {
  y = convert(y, getF64Type());
  auto isWhole = [&](Value v) { return eq(math::FloorOp::create(*this, v), v); };
  Value size = abs(x), whole = isWhole(y), odd = ne(whole, isWhole(mul(y, 0.5)));
  Value result = exp2OfF64(mul(log2InF64(size), y));
  result = select(eq(size, 1), select(eq(y, y), 1, result), result);
  result = select(both(odd, hasSignBit(x)), negate(result), result);
  result = select(both(lt(x, 0), lt(size, infinity)), select(whole, result, nan), result);
  return select(bitOr(eq(y, 0), eq(x, 1)), 1, result);
}

Value FunctionBuilder::cbrt(Value x) { return withSign(exp2OfF64(div(log2InF64(abs(x)), 3)), x); }

} // namespace mlir::tile
