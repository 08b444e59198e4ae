#include "pipeline/math/Functions.h"

#include <numbers>

namespace mlir::tile {

using std::numbers::pi;

/// |x| as a number of quarter turns, modulo 4, and a rest of at most an eighth of a turn.
///
/// x is a 24-bit integer times a power of two, so only a window of the bits of 2 / pi matters:
/// those before it make whole turns, and those after it are too small (Payne and Hanek's
/// reduction).
FunctionBuilder::Split FunctionBuilder::splitByQuarterTurns(Value x) {
  constexpr uint64_t twoOverPi[] = {0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
                                    0xfe5163abdebbc561};
  constexpr int fractionBits = 62;
  Value size = abs(x), bits = convertUnsigned(bitsOf(size), getI64Type());
  Value mantissa = bitOr(bitAnd(bits, 0x7FFFFF), 0x800000);
  Value start = add(shiftRightUnsigned(bits, 23), fractionBits - 150), shift = bitAnd(start, 63);
  auto word = [&](unsigned i) {
    Value later =
        select(lt(start, 128), twoOverPi[i + 1], constant(bits.getType(), twoOverPi[i + 2]));
    return select(lt(start, 64), twoOverPi[i], later);
  };
  auto window = [&](unsigned i) {
    Value following = shiftRightUnsigned(shiftRightUnsigned(word(i + 1), 1), sub(63, shift));
    return bitOr(shiftLeft(word(i), shift), following);
  };
  Value low = shiftRightUnsigned(mul(mantissa, shiftRightUnsigned(window(1), 32)), 32);
  Value turns = add(mul(mantissa, window(0)), low);
  Value quarters = shiftRightUnsigned(add(turns, int64_t{1} << (fractionBits - 1)), fractionBits);
  Value fraction = sub(turns, shiftLeft(quarters, fractionBits));
  Value rest = mul(toFloat(fraction, getF32Type()), pi / 2 * 0x1p-62);

  Value isSmall = lt(size, pi / 4);
  rest = select(lt(size, infinity), select(isSmall, size, rest), nan);
  return {{}, select(isSmall, 0, convert(quarters, getI32Type())), rest};
}

Value FunctionBuilder::sinNear0(Value r) {
  // (sin(r) / r - 1) / r^2, in r^2
  Value square = mul(r, r);
  Value tail = polynomial(square, {-0.166666672, 0.00833333191, -0.000198400769, 2.72487978e-06});
  return fma(mul(r, square), tail, r);
}

Value FunctionBuilder::cosNear0(Value r) {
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
  Value tail = polynomial(
      square, {0.166666657, 0.0750009865, 0.0445981063, 0.0311153196, 0.0170816518, 0.0337997153});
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
