#include "pipeline/transforms/math/Functions.h"

#include <cmath>
#include <numbers>

namespace mlir::tile {

using std::numbers::pi;

/// |x| as a number of quarter turns, modulo 4, and a rest of at most an eighth of a turn.
///
/// x is an integer times a power of two, so only a window of the bits of 2 / pi matters:
/// those before it make whole turns, and those after it are too small (Payne and Hanek's
/// reduction).
FunctionBuilder::Split FunctionBuilder::splitByQuarterTurns(Value x) {
  constexpr uint64_t twoOverPi[] = {0,
                                    0xa2f9836e4e441529,
                                    0xfc2757d1f534ddc0,
                                    0xdb6295993c439041,
                                    0xfe5163abdebbc561,
                                    0xb7246e3a424dd2e0,
                                    0x06492eea09d1921c,
                                    0xfe1deb1cb129a73e,
                                    0xe88235f52ebb4484,
                                    0xe99c7026b45f7e41,
                                    0x3991d639835339f4,
                                    0x9c845f8bbdf9283b,
                                    0x1ff897ffde05980f,
                                    0xef2f118b5a0a6d1f,
                                    0x6d367ecf27cb09b7,
                                    0x4f463f669e5fea2d,
                                    0x7527bac7ebe5f17b,
                                    0x3d0739f78a5292ea,
                                    0x6bfb5fb11f8d5d08,
                                    0x56033046fc7b6bab};
  constexpr int fractionBits = 62;
  int64_t unit = int64_t{1} << fractionBitsOf(x);
  int lead = fractionBits - biasOf(x) - fractionBitsOf(x);
  Value size = abs(x), bits = convertUnsigned(bitsOf(size), getI64Type());
  Value mantissa = bitOr(bitAnd(bits, unit - 1), unit);
  Value start = add(shiftRightUnsigned(bits, fractionBitsOf(x)), lead), shift = bitAnd(start, 63);
  auto word = [&](unsigned i) {
    Value chosen = constant(bits.getType(), twoOverPi[i]);
    for (int skipped = 1; 64 * skipped <= 2 * biasOf(x) + lead; ++skipped)
      chosen = select(lt(start, 64 * skipped), chosen, twoOverPi[i + skipped]);
    return chosen;
  };
  auto window = [&](unsigned i) {
    Value following = shiftRightUnsigned(shiftRightUnsigned(word(i + 1), 1), sub(63, shift));
    return bitOr(shiftLeft(word(i), shift), following);
  };
  Type type = getElementTypeOrSelf(x);
  Value turns = mul(mantissa, window(0)), beyond = constant(x.getType(), -0.0);
  if (isF64(x)) {
    auto second = arith::MulUIExtendedOp::create(*this, mantissa, window(1));
    Value third = arith::MulUIExtendedOp::create(*this, mantissa, window(2)).getHigh();
    Value low = add(second.getLow(), third);
    turns =
        add(add(turns, second.getHigh()), convertUnsigned(ltUnsigned(low, third), getI64Type()));
    beyond = mul(toFloat(shiftRightUnsigned(low, 1), type), 0x1p-63);
  } else {
    turns = add(turns, shiftRightUnsigned(mul(mantissa, shiftRightUnsigned(window(1), 32)), 32));
  }
  Value quarters = shiftRightUnsigned(add(turns, int64_t{1} << (fractionBits - 1)), fractionBits);
  Value fraction = sub(turns, shiftLeft(quarters, fractionBits));
  Value rest = mul(add(toFloat(fraction, type), beyond), pi / 2 * 0x1p-62);

  Value isSmall = lt(size, pi / 4);
  rest = select(lt(size, infinity), select(isSmall, size, rest), nan);
  return {{}, select(isSmall, 0, convert(quarters, getI32Type())), rest};
}

Value FunctionBuilder::sinNear0(Value r) {
  // (sin(r) / r - 1) / r^2, in r^2
  Value square = mul(r, r);
  Value tail =
      isF64(r) ? polynomial(square, 8, [](int n) { return -alternating(n) / factorial(2 * n + 3); })
               : polynomial(square, {-0.166666672, 0.00833333191, -0.000198400769, 2.72487978e-06});
  return fma(mul(r, square), tail, r);
}

Value FunctionBuilder::cosNear0(Value r) {
  if (isF64(r))
    return polynomial(mul(r, r), 10, [](int n) { return alternating(n) / factorial(2 * n); });
  // 1, then (cos(r) - 1) / r^2, in r^2
  return polynomial(mul(r, r), {1, -0.5, 0.0416666493, -0.00138875749, 2.4462126e-05});
}

Value FunctionBuilder::sinOfQuarters(Value quarters, Value r) {
  Value sine = sinNear0(r), cosine = cosNear0(r);
  Value size = select(eq(bitAnd(quarters, 1), 0), sine, cosine);
  return select(eq(bitAnd(quarters, 2), 0), size, negate(size));
}

Value FunctionBuilder::sin(Value x) {
  Split split = splitByQuarterTurns(x);
  Value sine = sinOfQuarters(split.integer, split.rest);
  return select(hasSignBit(x), negate(sine), sine);
}

Value FunctionBuilder::cos(Value x) {
  Split split = splitByQuarterTurns(x);
  return sinOfQuarters(add(split.integer, 1), split.rest);
}

Value FunctionBuilder::tan(Value x) {
  Value sine = sin(x);
  return div(sine, cos(x));
}

Value FunctionBuilder::atanUpTo1(Value x) {
  if (isF64(x)) {
    // Above tan(pi / 8), the angle is measured from the diagonal.
    Value isHigh = lt(std::numbers::sqrt2 - 1, x), t = select(isHigh, div(sub(x, 1), add(x, 1)), x),
          square = mul(t, t);
    Value tail = polynomial(square, 21, [](int n) { return -alternating(n) / (2 * n + 3); });
    Value angle = fma(mul(t, square), tail, t);
    return select(isHigh, add(angle, pi / 4), angle);
  }
  // (atan(x) / x - 1) / x^2, in x^2
  Value square = mul(x, x);
  Value tail =
      polynomial(square, {-0.333333105, 0.199988782, -0.142675862, 0.109690085, -0.0845103562,
                          0.0587503836, -0.0319496691, 0.0113207279, -0.00188282889});
  return fma(mul(x, square), tail, x);
}

Value FunctionBuilder::atan(Value x) { return atan2(x, constant(x.getType(), 1)); }

Value FunctionBuilder::atan2(Value y, Value x) {
  Value height = abs(y), width = abs(x), steep = lt(width, height);
  Value shorter = select(steep, width, height), slope = div(shorter, select(steep, height, width));
  // Two zeros, or two infinities, have no quotient.
  slope = select(eq(height, width), select(eq(height, 0), 0, constant(x.getType(), 1)), slope);
  Value angle = atanUpTo1(slope);
  angle = select(steep, sub(pi / 2, angle), angle);
  return withSign(select(hasSignBit(x), sub(pi, angle), angle), y);
}

Value FunctionBuilder::asinUpToHalf(Value x) {
  // (asin(x) / x - 1) / x^2, in x^2
  Value square = mul(x, x);
  auto coefficient = [](int n) {
    return factorial(2 * n + 2) /
           (std::ldexp(factorial(n + 1) * factorial(n + 1), 2 * n + 2) * (2 * n + 3));
  };
  Value tail = isF64(x) ? polynomial(square, 24, coefficient)
                        : polynomial(square, {0.166666657, 0.0750009865, 0.0445981063, 0.0311153196,
                                              0.0170816518, 0.0337997153});
  return fma(mul(x, square), tail, x);
}

// Above a half, both use acos(x) = 2 asin(sqrt((1 - x) / 2)).

Value FunctionBuilder::asin(Value x) {
  Value size = abs(x), isLarge = lt(0.5, size);
  Value angle = asinUpToHalf(select(isLarge, sqrt(fma(size, -0.5, 0.5)), size));
  return withSign(select(isLarge, fma(angle, -2, pi / 2), angle), x);
}

Value FunctionBuilder::acos(Value x) {
  Value size = abs(x), isLarge = lt(0.5, size);
  Value angle = asinUpToHalf(select(isLarge, sqrt(fma(size, -0.5, 0.5)), x)),
        twice = add(angle, angle);
  return select(isLarge, select(lt(x, 0), sub(pi, twice), twice), sub(pi / 2, angle));
}

} // namespace mlir::tile
