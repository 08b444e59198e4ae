#include "pipeline/transforms/math/Functions.h"

#include <bit>
#include <cmath>
#include <numbers>

namespace mlir::tile {

using std::numbers::ln2, std::numbers::log2e;

/// Splits x times `factor`.
FunctionBuilder::Split FunctionBuilder::nearestInteger(Value x, double factor) {
  // A sum this large has no fraction, and its low bits are the integer. A NaN needs no cast.
  Value anchor = constant(x.getType(), std::ldexp(1.5, fractionBitsOf(x)));
  Value sum = factor == 1 ? add(x, anchor) : fma(x, factor, anchor), whole = sub(sum, anchor);
  return {whole, sub(bitsOf(sum), bitsOf(anchor)), sub(mul(x, factor), whole)};
}

FunctionBuilder::Split FunctionBuilder::splitByLn2(Value x) {
  double high = isF64(x) ? ln2High : 0x1.62e4p-1;
  Split split = nearestInteger(x, log2e);
  split.rest = fma(split.whole, high - ln2High - ln2Low, fma(split.whole, -high, x));
  return split;
}

Value FunctionBuilder::expm1Near0(Value r) {
  // (e^r - 1 - r) / r^2
  Value tail = isF64(r) ? polynomial(r, 13, [](int n) { return 1 / factorial(n + 2); })
                        : polynomial(r, {0.5, 0.166666672, 0.0416664556, 0.00833336171,
                                         0.00139344973, 0.000198581314});
  return fma(mul(r, r), tail, r);
}

Value FunctionBuilder::exp2Near0(Value r) {
  if (isF64(r))
    return add(expm1Near0(mul(r, ln2)), 1);
  // 1, then (2^r - 1) / r
  return polynomial(
      r, {1, 0.693147182, 0.240226492, 0.0555035733, 0.00961823761, 0.00133907353, 0.000154035122});
}

/// For the exponent of a normal number.
Value FunctionBuilder::powerOf2(Value exponent, Type element) {
  Value one = bitsOf(constant(withElement(exponent.getType(), element), 1));
  return bitcast(add(shiftLeft(exponent, cast<FloatType>(element).getFPMantissaWidth() - 1), one),
                 element);
}

/// x times 2^exponent, in two steps so that it can overflow and reach subnormals.
Value FunctionBuilder::scale(Value x, Value exponent) {
  Type element = getElementTypeOrSelf(x);
  Value half = shiftRight(exponent, 1), partly = mul(x, powerOf2(half, element));
  return mul(partly, powerOf2(sub(exponent, half), element));
}

Value FunctionBuilder::exp(Value x) {
  Split split = splitByLn2(isF64(x) ? limit(x, -747, 711) : limit(x, -105, 90));
  return scale(add(expm1Near0(split.rest), 1), split.integer);
}

Value FunctionBuilder::exp2(Value x) {
  Split split = nearestInteger(limit(x, -biasOf(x) - fractionBitsOf(x) - 2, biasOf(x) + 2));
  return scale(exp2Near0(split.rest), split.integer);
}

Value FunctionBuilder::expm1(Value x) {
  // 2^n (e^r - 1 + 1 - 2^-n), where 1 - 2^-n is exact wherever it matters.
  Split split = splitByLn2(isF64(x) ? limit(x, -38, 711) : limit(x, -18, 90));
  Value gap = sub(1, scale(constant(x.getType(), 1), sub(0, split.integer)));
  return withSign(scale(add(expm1Near0(split.rest), gap), split.integer), x);
}

/// e^x / 2, which is finite for a little longer than e^x.
Value FunctionBuilder::halfExp(Value x) {
  Split split = splitByLn2(limit(x, 0, isF64(x) ? 712 : 91));
  return scale(add(expm1Near0(split.rest), 1), sub(split.integer, 1));
}

Value FunctionBuilder::cosh(Value x) {
  Value half = halfExp(abs(x));
  return add(half, div(0.25, half));
}

Value FunctionBuilder::sinh(Value x) {
  Value half = halfExp(abs(x)), square = mul(x, x);
  Value series =
      polynomial(square, isF64(x) ? 9 : 5, [](int n) { return 1 / factorial(2 * n + 3); });
  Value small = fma(mul(x, square), series, x);
  return withSign(select(lt(square, 1), small, sub(half, div(0.25, half))), x);
}

Value FunctionBuilder::tanh(Value x) {
  if (isF64(x)) {
    Value excess = expm1(limit(mul(abs(x), 2), 0, 40));
    return withSign(div(excess, add(excess, 2)), x);
  }
  // (tanh(x) / x - 1) / x^2, in x^2
  Value square = mul(x, x), size = abs(x);
  Value tail =
      polynomial(square, {-0.333333284, 0.133327708, -0.0538509525, 0.0209973566, -0.00609694142});
  Value small = fma(mul(x, square), tail, x);
  // 1 - 2 / (e^2x + 1), where the power cannot overflow.
  Split split = splitByLn2(limit(add(size, size), 0, 20));
  Value mantissa = add(expm1Near0(split.rest), 1);
  Value large = sub(1, div(2, fma(mantissa, powerOf2(split.integer, getF32Type()), 1)));
  return withSign(select(lt(size, 0.625), small, large), x);
}

Value FunctionBuilder::erfUpTo1(Value x) {
  // erf(x) / x - 1, in x^2
  auto coefficient = [](int n) {
    return 2 * std::numbers::inv_sqrtpi * alternating(n) / (factorial(n) * (2 * n + 1)) - (n == 0);
  };
  Value square = mul(x, x);
  Value series = isF64(x)
                     ? polynomial(square, 19, coefficient)
                     : polynomial(square, {0.128379166, -0.37612626, 0.112836003, -0.0268544443,
                                           0.00518953567, -0.000802084222, 7.88912294e-05});
  return fma(x, series, x);
}

Value FunctionBuilder::erf(Value x) {
  Value small = erfUpTo1(x);
  if (isF64(x))
    return withSign(select(lt(abs(x), 1), small, sub(1, erfc(abs(x)))), x);
  // log2(erfc(x)), in x - 1
  Value size = abs(x),
        excess =
            sub(arith::MinNumFOp::create(*this, size, constant(x.getType(), 4)).getResult(), 1);
  Value exponent =
      polynomial(excess, {-2.66841674, -3.80722499, -1.2163527, -0.0599325337, 0.0144280521,
                          -0.00283610355, 0.000386840227, -2.60389024e-05});
  // The power is under a sixth, so the chip's own, approximate one costs under half an ulp.
  Value large = sub(1, math::Exp2Op::create(*this, exponent, arith::FastMathFlags::afn));
  return withSign(select(le(1, size), large, small), x);
}

Value FunctionBuilder::erfc(Value x) {
  // (1 + 2x) erfc(x) e^(x^2), in (x - c) / (x + c)
  double c = isF64(x) ? 4 : 2;
  Value size = limit(abs(x), 0, isF64(x) ? 28 : 10.1), below = sub(size, c),
        q = div(below, add(size, c));
  Value fit =
      isF64(x) ? polynomial(
                     q, {1.2329951186255526,      -0.1396211168405629,     0.01537965210262074,
                         0.06809705425473732,     -0.10103906603635213,    0.09373283499679412,
                         -0.06633036581152939,    0.03716751556249286,     -0.016197734059115006,
                         0.005031969755895426,    -0.00075777334141333,    -0.00019925550755614952,
                         0.000150622243948303,    -2.4403169244974074e-05, -1.1224789135154701e-05,
                         5.7178872846321855e-06,  3.0135049944875397e-07,  -8.351619688696847e-07,
                         6.270727157198311e-08,   1.1534943745754157e-07,  -7.71541861441783e-09,
                         -1.3670989863347383e-08, -1.8206098680308682e-09})
               : polynomial(q, {1.27697837, -0.0927638933, -0.166031361, 0.164053157, -0.0542051382,
                                -0.00804460514, 0.00863843225, 0.00127338886, -0.00125338323,
                                -0.000364625826, 2.64899427e-05});
  Value factor = div(fit, fma(size, 2, 1));
  // The square of the upper half is exact; an error in x^2 would be magnified a hundredfold.
  Value high = upperHalf(size), low = sub(high, size);
  factor = fma(factor, expm1Near0(mul(low, add(high, size))), factor);
  Split split = splitByLn2(negate(mul(high, high)));
  Value tail = scale(fma(factor, expm1Near0(split.rest), factor), split.integer);
  return select(lt(size, 0.5), sub(1, erfUpTo1(x)), select(lt(x, 0), sub(2, tail), tail));
}

} // namespace mlir::tile
