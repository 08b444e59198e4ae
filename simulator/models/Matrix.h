// The arithmetic that all matrix instructions share.
#pragma once

#include "mlir/IR/BuiltinTypes.h"

#include <cmath>

namespace mlir::tile::sim {

/// Reads a matrix instruction's operands: signed bytes, or floats. A tf32 lies in an f32, whose low
/// 13 bits do not count.
class ElementReader {
public:
  explicit ElementReader(Type element);
  /// The `index`th element from `place` on.
  double operator()(const std::byte *place, unsigned index) const;
  /// Likewise for elements of 4 bits, of which the first has a byte's low half.
  double nibble(const std::byte *place, unsigned index) const {
    return values[uint8_t(place[index / 2]) >> 4 * (index % 2) & 0xF];
  }

  const unsigned bytes;
  const bool isFloat;
  const int leastExponent; ///< That of a subnormal, as it is stored.

private:
  const float *values; ///< By their bits. Null for those of 32 bits or more.
  uint32_t keptBits;
};

/// A block scale of f8E8M0FNU.
inline double scaleAt(const std::byte *place) {
  return *place == std::byte{0xFF} ? std::nan("") : std::ldexp(1, int(*place) - 127);
}

/// How a matrix unit adds floats. The vendors' documents leave most of this open. The figures that
/// the models give it are from Xie et al., "MMA-Sim" (arXiv:2511.10909), who measured the chips.
struct Adder {
  /// NVIDIA's take this many products at a time, with the accumulator. They align each term to the
  /// largest exponent, cut it to `termBits` after the point, and cut the sum to `sumBits`.
  /// With 0, the sum is exact and is rounded once.
  unsigned products = 0;
  int termBits = 0, sumBits = 23;
  /// Whether subnormal operands, accumulators and sums count as zero.
  bool flushes = false;
};

/// a x b.
class Product {
public:
  Product(unsigned rows, unsigned columns, unsigned depth, const ElementReader &type, Adder adder)
      : depth(depth), type(type), adder(adder), left(rows * depth), right(columns * depth) {}

  void setA(unsigned row, unsigned k, double x) { set(left, row * depth + k, x); }
  void setB(unsigned k, unsigned column, double x) { set(right, column * depth + k, x); }

  /// The bits of an accumulator, an f32 or an i32, with one element of the product added.
  uint32_t addTo(uint32_t accumulator, unsigned row, unsigned column) const;
  /// Likewise for an accumulator of any type, which is the `index`th from `sum` on. It is an f64 if
  /// the operands are, and takes each product in a fused multiply-add.
  void addTo(std::byte *sum, unsigned index, unsigned row, unsigned column) const;

private:
  /// With k innermost.
  struct Operand {
    explicit Operand(size_t size) : values(size), exponents(size) {}
    std::vector<double> values;
    std::vector<int16_t> exponents;
  };

  void set(Operand &operand, size_t index, double x) const;
  double addExactly(double sum, size_t inLeft, size_t inRight, unsigned count) const;
  float addAligned(float sum, size_t inLeft, size_t inRight) const;

  unsigned depth;
  const ElementReader &type;
  Adder adder;
  Operand left, right;
};

} // namespace mlir::tile::sim
