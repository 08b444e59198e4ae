// The `math` functions of f32 and f64, from arithmetic alone: no target has a library that tilec
// could call.
//
// Each reduces its argument to a small interval and evaluates a polynomial there. Those for f32
// are minimax fits, by iteratively reweighted least squares, of the expressions given beside them.
// Those for f64 are Taylor series, but for erfc's Chebyshev fit.
// Only what is written as `fma` is fused. None needs even that, which Vulkan does not promise.
#pragma once

#include "pipeline/ir/Builder.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <limits>

namespace mlir::tile {

class FunctionBuilder : public ArithBuilder {
public:
  explicit FunctionBuilder(const ArithBuilder &builder) : ArithBuilder(builder) {}

  // Exponentials.cpp
  Value exp(Value x), exp2(Value x), expm1(Value x);
  Value sinh(Value x), cosh(Value x), tanh(Value x);
  Value erf(Value x), erfc(Value x);
  // Logarithms.cpp
  Value log(Value x), log2(Value x), log10(Value x), log1p(Value x);
  Value asinh(Value x), acosh(Value x), atanh(Value x);
  // Powers.cpp
  Value pow(Value x, Value y), cbrt(Value x);
  // Trigonometry.cpp
  Value sin(Value x), cos(Value x), tan(Value x);
  Value asin(Value x), acos(Value x), atan(Value x), atan2(Value y, Value x);

  // These take any float.
  Value remainder(Value x, Value y);
  Value abs(Value x) { return math::AbsFOp::create(*this, x); }
  Value sqrt(Value x) { return math::SqrtOp::create(*this, x); }
  Value negate(Value x) { return arith::NegFOp::create(*this, x); }
  Value fma(Value x, Term y, Term z) {
    return math::FmaOp::create(*this, x, constant(x.getType(), y), constant(x.getType(), z));
  }
  Value hasSignBit(Value x) { return lt(bitsOf(x), 0); }
  Value withSign(Value x, Value sign) {
    int64_t signBit = llvm::minIntN(getElementTypeOrSelf(x).getIntOrFloatBitWidth());
    return bitcast(bitOr(bitsOf(abs(x)), bitAnd(bitsOf(sign), signBit)), getElementTypeOrSelf(x));
  }
  /// c[0] + c[1] x + c[2] x^2 + ...
  Value polynomial(Value x, ArrayRef<double> c) {
    Value sum = constant(x.getType(), c.back());
    for (double coefficient : llvm::reverse(c.drop_back()))
      sum = fma(sum, x, coefficient);
    return sum;
  }

  /// The first `terms` of a series.
  Value polynomial(Value x, int terms, function_ref<double(int)> coefficient) {
    return polynomial(x, llvm::map_to_vector(llvm::seq(terms), coefficient));
  }

  using ArithBuilder::add, ArithBuilder::mul;

  static constexpr double infinity = std::numeric_limits<double>::infinity();
  static constexpr double nan = std::numeric_limits<double>::quiet_NaN();

private:
  /// A whole number, as a float and as an i32, and what is left over.
  struct Split {
    Value whole, integer, rest;
  };

  /// A number with twice the digits of an f64.
  struct Pair {
    Value high, low;
  };

  /// The first is short enough for its product with an exponent to be exact.
  static constexpr double ln2High = 0x1.62e42feep-1, ln2Low = 0x1.a39ef35793c76p-33;

  static bool isF64(Value x) { return getElementTypeOrSelf(x).isF64(); }
  static int fractionBitsOf(Value x) { return isF64(x) ? 52 : 23; }
  static int biasOf(Value x) { return isF64(x) ? 1023 : 127; }
  static double factorial(int n) { return n ? n * factorial(n - 1) : 1; }
  static double alternating(int n) { return n % 2 ? -1 : 1; }
  /// x with half of its digits, so that the product of two is exact.
  Value upperHalf(Value x) {
    return bitcast(bitAnd(bitsOf(x), -(int64_t{2} << fractionBitsOf(x) / 2)),
                   getElementTypeOrSelf(x));
  }
  Value limit(Value x, double low, double high) {
    return select(lt(x, low), low, select(lt(high, x), high, x));
  }
  Value toFloat(Value integer, Type element) {
    return arith::SIToFPOp::create(*this, withElement(integer.getType(), element), integer);
  }
  Split nearestInteger(Value x, double factor = 1);
  Split splitByLn2(Value x);
  Value expm1Near0(Value r), exp2Near0(Value r);
  Value powerOf2(Value exponent, Type element), scale(Value x, Value exponent);
  Value halfExp(Value x), erfUpTo1(Value x);

  Split splitMantissa(Value x);
  Value log1pNear0(Value m);
  Value withLogLimits(Value x, Value result);
  Value log2InF64(Value x), exp2OfF64(Value x), powInPairs(Value x, Value y);
  Pair add(Pair x, Pair y), mul(Pair x, Pair y);

  Split splitByQuarterTurns(Value x);
  Value sinNear0(Value r), cosNear0(Value r), sinOfQuarters(Value quarters, Value r);
  Value atanUpTo1(Value x), asinUpToHalf(Value x);
};

} // namespace mlir::tile
