// The types that a scalar argument or a memref's element may have.
#pragma once

#include <string_view>

namespace tilec::runtime {

struct ElementType {
  std::string_view name; ///< As MLIR spells it.
  unsigned bits = 0;
  unsigned exponentBits = 0; ///< 0 for an integer.
  /// Without infinities, the largest exponent holds numbers too, and only all ones is NaN.
  bool hasInfinity = true;

  bool isFloat() const { return exponentBits != 0; }
  unsigned bytes() const { return (bits + 7) / 8; }

  /// Throws an Error if there is no such type.
  static const ElementType &named(std::string_view name);
};

} // namespace tilec::runtime
