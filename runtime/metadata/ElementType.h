// The types that a scalar argument or a memref's element may have.
#pragma once

#include <cstdint>
#include <string_view>

namespace tilec::runtime {

/// Which of a float type's codes are not ordinary numbers. narrow_floats.h has the same order.
enum class FloatForm : uint8_t {
  Ieee,
  Finite,       ///< The largest exponent holds numbers too, and only all ones is NaN.
  UnsignedZero, ///< Finite, with a bias that is one more. The code of -0 is the only NaN.
  PowerOfTwo,   ///< It has no sign, no fraction and no zero. All ones is NaN.
};

struct ElementType {
  std::string_view name; ///< As MLIR spells it.
  unsigned bits = 0;
  unsigned exponentBits = 0; ///< 0 for an integer.
  FloatForm form = FloatForm::Ieee;

  unsigned fractionBits() const { return bits - exponentBits - (form != FloatForm::PowerOfTwo); }
  bool isFloat() const { return exponentBits != 0; }
  unsigned bytes() const { return (bits + 7) / 8; }

  /// Throws an Error if there is no such type.
  static const ElementType &named(std::string_view name);
};

} // namespace tilec::runtime
