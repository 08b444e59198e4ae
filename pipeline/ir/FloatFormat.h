// How a float of 32 bits or fewer is encoded.
#pragma once

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace mlir::tile {

/// A *code* is a number's bits, less its sign. Larger codes are larger numbers.
struct FloatFormat {
  explicit FloatFormat(Type element) {
    const llvm::fltSemantics &semantics = cast<FloatType>(element).getFloatSemantics();
    auto codeOf = [](const APFloat &x) { return int64_t(x.bitcastToAPInt().getZExtValue()); };
    width = int(element.getIntOrFloatBitWidth());
    fractionBits = int(APFloat::semanticsPrecision(semantics)) - 1;
    hasZero = APFloat::semanticsHasZero(semantics);
    bias = int(hasZero) - APFloat::semanticsMinExponent(semantics);
    hasInfinity = APFloat::semanticsHasInf(semantics);
    hasNaN = APFloat::semanticsHasNaN(semantics);
    hasNegativeZero = hasZero && APFloat::getZero(semantics, /*Negative=*/true).isNegative();
    signBit = APFloat::semanticsHasSignedRepr(semantics) ? int64_t{1} << (width - 1) : 0;
    largest = APFloat::getLargest(semantics).convertToDouble();
    overflow = codeOf(APFloat::getLargest(semantics)) + int(hasNaN);
    nan = hasNaN ? codeOf(APFloat::getQNaN(semantics)) : overflow;
  }

  double leastSubnormal() const { return std::ldexp(1.0, 1 - bias - fractionBits); }

  int width, fractionBits, bias;
  bool hasZero, hasNegativeZero, hasInfinity, hasNaN;
  int64_t signBit; ///< 0 if it has none.
  double largest;
  /// What a number that is too large becomes, and what a NaN does: in a format that lacks an
  /// infinity it is the NaN, and in one that lacks that too, the largest number.
  int64_t overflow, nan;
};

inline bool isNarrowFloat(Type type) {
  auto element = dyn_cast<FloatType>(getElementTypeOrSelf(type));
  return element && element.getWidth() < 32;
}

/// Whether APFloat can give each result in this type, or in a tile of it. It has no answer for an
/// infinity in a format that has no NaN, or for a negative number in one that has no sign.
inline bool isFoldable(Type type) {
  return !isa<Float4E2M1FNType, Float8E8M0FNUType>(getElementTypeOrSelf(type));
}

} // namespace mlir::tile
