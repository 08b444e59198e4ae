// Sums of products of integers, in which addresses are compared. Integers.h has an example.
#pragma once

#include "pipeline/layout/LinearMap.h"

#include "mlir/IR/Value.h"

namespace mlir::tile {

/// `coefficient` times each of `factors`, which are signed scalars. If `bit` is not zero, it counts
/// only for the elements of a tile whose index has that bit.
struct Monomial {
  /// What `divisor` must be multiplied by to give this, if anything does.
  std::optional<Monomial> over(const Monomial &divisor) const;

  int64_t coefficient = 1;
  SmallVector<Value, 2> factors = {};
  Bits bit = 0;
};

/// Its arithmetic wraps at 64 bits, as that of `index` does.
class Polynomial {
public:
  Polynomial(int64_t constant = 0) { add({constant}); }
  Polynomial(const Monomial &term) { add(term); }
  static Polynomial of(Value scalar) { return Monomial{1, {scalar}}; }
  /// The tile whose elements are their own coordinate along `dim`.
  static Polynomial coordinate(const TileShape &shape, unsigned dim);

  Polynomial operator+(const Polynomial &other) const;
  Polynomial operator-(const Polynomial &other) const { return *this + other * -1; }
  /// At most one of the two may vary over a tile.
  Polynomial operator*(const Polynomial &other) const;
  bool operator==(const Polynomial &other) const { return (*this - other).sum.empty(); }

  /// They differ in more than their coefficients, none of which is zero.
  ArrayRef<Monomial> terms() const { return sum; }
  std::optional<int64_t> asConstant() const;
  /// The index bits that it depends on.
  Bits bits() const;
  /// What `bit` adds to an element. Of no bit, it is the tile's first element.
  Polynomial weight(Bits bit) const;
  /// The tile whose element at index i is this one's at `sourceIndex(i)`.
  Polynomial rearranged(const LinearMap &sourceIndex) const;

private:
  void add(const Monomial &term);

  SmallVector<Monomial, 2> sum;
};

} // namespace mlir::tile
