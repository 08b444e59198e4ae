// The arithmetic that all matrix instructions share.
#pragma once

#include "mlir/IR/BuiltinTypes.h"

namespace mlir::tile::sim {

/// Reads a matrix instruction's operands: signed bytes, f32, or a narrower float.
class ElementReader {
public:
  explicit ElementReader(Type element);
  /// The `index`th element from `place` on.
  double operator()(const std::byte *place, unsigned index) const;

  const unsigned bytes;

private:
  const float *values; ///< By their bits. Null for f32.
};

/// a x b, where both are stored with k innermost.
class Product {
public:
  Product(unsigned rows, unsigned columns, unsigned depth)
      : depth(depth), left(rows * depth), right(columns * depth) {}

  double &a(unsigned row, unsigned k) { return left[row * depth + k]; }
  double &b(unsigned k, unsigned column) { return right[column * depth + k]; }

  /// The bits of an accumulator, an f32 or an i32, with one element of the product added. The sum
  /// is exact, and is rounded once; hardware keeps fewer digits, and differs in the last place.
  uint32_t addTo(uint32_t accumulator, bool isFloat, unsigned row, unsigned column) const;

private:
  unsigned depth;
  std::vector<double> left, right;
};

} // namespace mlir::tile::sim
