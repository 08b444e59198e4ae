// A power magnifies the error of its logarithm, which therefore needs digits to spare: those of an
// f64 for f32, and of a pair of f64 for f64.

#include "pipeline/transforms/math/Functions.h"

#include <numbers>

namespace mlir::tile {

using std::numbers::log2e;

Value FunctionBuilder::log2InF64(Value x) {
  Split split = splitMantissa(x);
  Value m = convert(split.rest, getF64Type()), s = div(m, add(m, 2));
  Value series = polynomial(mul(s, s), 7, [](int n) { return 1.0 / (2 * n + 1); });
  return withLogLimits(x, fma(mul(s, series), 2 * log2e, convert(split.whole, getF64Type())));
}

Value FunctionBuilder::exp2OfF64(Value x) {
  x = limit(x, -152, 129);
  Split split = nearestInteger(convert(x, getF32Type()));
  Value rest = convert(sub(x, convert(split.whole, getF64Type())), getF32Type());
  return scale(exp2Near0(rest), split.integer);
}

FunctionBuilder::Pair FunctionBuilder::add(Pair x, Pair y) {
  Value sum = add(x.high, y.high), fromY = sub(sum, x.high);
  Value lost = add(sub(x.high, sub(sum, fromY)), sub(y.high, fromY));
  Value low = add(lost, add(x.low, y.low)), high = add(sum, low);
  return {high, sub(low, sub(high, sum))};
}

/// The product of the upper halves is exact, so it does not matter what the chip fuses.
FunctionBuilder::Pair FunctionBuilder::mul(Pair x, Pair y) {
  Value upperX = upperHalf(x.high), upperY = upperHalf(y.high),
        zero = constant(x.high.getType(), 0);
  Value rest =
      fma(upperX, add(sub(y.high, upperY), y.low), mul(add(sub(x.high, upperX), x.low), y.high));
  return add(Pair{mul(upperX, upperY), zero}, Pair{rest, zero});
}

/// e^(y log x), for an x that is positive and finite.
Value FunctionBuilder::powInPairs(Value x, Value y) {
  auto pair = [&](Term high, Term low = 0) {
    return Pair{constant(x.getType(), high), constant(x.getType(), low)};
  };
  // log(1 + m) = 2s + 2s^3 / 3 + 2s^5 / 5 + ..., where s = m / (2 + m).
  Split split = splitMantissa(x);
  Pair divisor = add(pair(2), pair(split.rest));
  Value guess = div(split.rest, divisor.high);
  Pair s{guess, div(add(pair(split.rest), mul(pair(negate(guess)), divisor)).high, divisor.high)};
  Pair square = mul(s, s);
  Value tail =
      mul(square.high, polynomial(square.high, 12, [](int n) { return 2.0 / (2 * n + 5); }));
  Pair series = add(pair(2), mul(square, add(pair(2 / 3.0, 0x1p-53 / 3), pair(tail))));
  Pair logarithm = add(mul(s, series), pair(mul(split.whole, ln2High), 0));
  logarithm = add(logarithm, pair(mul(split.whole, ln2Low)));

  Pair exponent = mul(logarithm, pair(limit(y, -0x1p70, 0x1p70)));
  split = splitByLn2(limit(exponent.high, -747, 711));
  Value rest = add(split.rest, limit(exponent.low, -0x1p-30, 0x1p-30));
  return scale(add(expm1Near0(rest), 1), split.integer);
}

/// `y` may be an f64 when `x` is not, as that of math.fpowi is.
Value FunctionBuilder::pow(Value x, Value y) {
  y = convert(y, getF64Type());
  auto isWhole = [&](Value v) { return eq(math::FloorOp::create(*this, v), v); };
  Value size = abs(x), whole = isWhole(y), odd = select(isWhole(mul(y, 0.5)), false, whole);
  Value result;
  if (isF64(x)) {
    Value extreme = mul(withLogLimits(size, constant(x.getType(), 0)), y);
    result = select(both(lt(0, size), lt(size, infinity)), powInPairs(size, y),
                    select(lt(extreme, 0), 0, extreme));
  } else {
    result = exp2OfF64(mul(log2InF64(size), y));
  }
  result = select(eq(size, 1), select(eq(y, y), 1, result), result);
  result = select(both(odd, hasSignBit(x)), negate(result), result);
  result = select(both(lt(x, 0), lt(size, infinity)), select(whole, result, nan), result);
  return select(bitOr(eq(y, 0), eq(x, 1)), 1, result);
}

Value FunctionBuilder::cbrt(Value x) {
  Value size = abs(x);
  if (!isF64(x))
    return withSign(exp2OfF64(div(log2InF64(size), 3)), x);
  // One step of Newton's method restores the digits that the logarithm lost.
  Value guess = exp2(div(log2(size), 3));
  Value root = fma(sub(div(size, mul(guess, guess)), guess), 1 / 3.0, guess);
  return withSign(select(both(lt(0, size), lt(size, infinity)), root, size), x);
}

} // namespace mlir::tile
