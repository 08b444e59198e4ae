// The layout algebra's two building blocks: tile indices as bit strings, and linear maps on them.
//
// A tile's *index* is its coordinates side by side in one integer, the last dimension in the lowest
// bits. Each dimension gets enough bits for its size rounded up to a power of two, so in a 3x4 tile
// the element (2, 1) has index 0b10'01. Indices that name no element, here 0b11'xx, are *padding*.
//
// A *linear map* sends each bit of its input to some bits of its output, and combines them by XOR.
// Nearly all that a GPU does with a tile is such a map:
//
//   input         output         the map is
//   thread        tile index     a register layout                    (Layout.h)
//   tile index    memory offset  a tiling and swizzle                 (SharedLayout.h)
//   tile index    tile index     a transpose, broadcast or reshape    (analysis/Rearrangement.h)
//
// So the address that a thread reads is one composition, and so is the layout that a transpose
// needs of its operand. Here a 4x4 tile is swizzled, so that a column falls in four banks:
//
//   index bit    column 1   column 2   row 1    row 2
//   offset       0b0001     0b0010     0b0101   0b1010
//
// The element (3, 1) then lies at 0b0101 ^ 0b1010 ^ 0b0001 = 14.
#pragma once

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <optional>

namespace mlir::tile {

using Bits = uint32_t;

/// The set bits of `mask`, each alone, from the lowest up.
SmallVector<Bits> splitBits(Bits mask);

class LinearMap {
public:
  LinearMap() = default;
  /// `images[i]` is where input bit i goes.
  explicit LinearMap(ArrayRef<Bits> images) : images(images) {}
  static LinearMap identity(unsigned inputBits);

  Bits operator()(Bits input) const;
  /// This map, followed by `next`.
  LinearMap then(const LinearMap &next) const;
  /// A map that takes each output of this one to an input that gives it. It uses the lowest input
  /// bits that serve, and sends whatever is not an output somewhere of no interest.
  LinearMap inverse(unsigned outputBits) const;

  unsigned inputBits() const { return images.size(); }
  ArrayRef<Bits> getImages() const { return images; }
  /// The output bits that some input sets.
  Bits reach() const;
  /// The input bits that change nothing.
  Bits ignored() const;

  bool operator==(const LinearMap &) const = default;

private:
  SmallVector<Bits, 12> images;
};

/// A tile's sizes, and the place of each coordinate in its index.
class TileShape {
public:
  TileShape() = default;
  TileShape(ArrayRef<int64_t> sizes) : sizes(sizes) {}

  unsigned rank() const { return sizes.size(); }
  int64_t size(unsigned dim) const { return sizes[dim]; }
  ArrayRef<int64_t> getSizes() const { return sizes; }
  int64_t elements() const;

  unsigned bits(unsigned dim) const;
  unsigned shift(unsigned dim) const;
  unsigned indexBits() const;
  Bits mask(unsigned dim) const { return ((Bits{1} << bits(dim)) - 1) << shift(dim); }
  Bits allBits() const { return (Bits{1} << indexBits()) - 1; }
  /// The bits that never turn an element into padding: those below each size's odd factor.
  Bits evenBits() const;

  /// The index of the element at `coordinate` along `dim`, and at zero elsewhere.
  Bits along(unsigned dim, int64_t coordinate) const { return coordinate << shift(dim); }
  Bits indexOf(ArrayRef<int64_t> coordinates) const;
  int64_t coordinate(Bits index, unsigned dim) const { return (index & mask(dim)) >> shift(dim); }
  SmallVector<int64_t> coordinates(Bits index) const;
  /// The element's place in row-major order.
  int64_t ordinal(Bits index) const;
  bool contains(Bits index) const;

  /// Takes an index to its coordinate along `dim`.
  LinearMap coordinateMap(unsigned dim) const;
  /// Takes an index to one of `target`, where dimension d becomes `dims[d]`, or is dropped if that
  /// is negative. A coordinate loses the bits that its new dimension has no room for.
  LinearMap mapTo(const TileShape &target, ArrayRef<int64_t> dims) const;
  /// Likewise, where each dimension stays where it is.
  LinearMap mapTo(const TileShape &target) const;

  /// This shape with its last two dimensions exchanged, and the map from an index to one of that.
  TileShape transposed() const;
  LinearMap transposition() const;

  bool operator==(const TileShape &) const = default;

private:
  SmallVector<int64_t, 4> sizes;
};

} // namespace mlir::tile
