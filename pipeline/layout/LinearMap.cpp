#include "pipeline/layout/LinearMap.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

#include <bit>

namespace mlir::tile {

SmallVector<Bits> splitBits(Bits mask) {
  SmallVector<Bits> bits;
  for (; mask; mask &= mask - 1)
    bits.push_back(mask & -mask);
  return bits;
}

LinearMap LinearMap::identity(unsigned inputBits) {
  return LinearMap(splitBits((Bits{1} << inputBits) - 1));
}

Bits LinearMap::operator()(Bits input) const {
  Bits output = 0;
  for (unsigned bit = 0; bit < images.size(); ++bit)
    if (input >> bit & 1)
      output ^= images[bit];
  return output;
}

LinearMap LinearMap::then(const LinearMap &next) const {
  LinearMap both = *this;
  for (Bits &image : both.images)
    image = next(image);
  return both;
}

LinearMap LinearMap::inverse(unsigned outputBits) const {
  // Gauss-Jordan elimination: rows[b] is the output whose highest bit is b, with its input.
  struct Row {
    Bits output = 0, input = 0;
    void add(Row other) { output ^= other.output, input ^= other.input; }
  };
  SmallVector<Row> rows(outputBits);
  for (auto [bit, image] : llvm::enumerate(images)) {
    Row row{image, Bits{1} << bit};
    for (unsigned pivot = 0; pivot < outputBits; ++pivot)
      if (row.output >> pivot & 1)
        row.add(rows[pivot]);
    if (!row.output)
      continue;
    unsigned pivot = std::bit_width(row.output) - 1;
    for (Row &other : rows)
      if (other.output >> pivot & 1)
        other.add(row);
    rows[pivot] = row;
  }
  LinearMap result;
  for (Row row : rows)
    result.images.push_back(row.input);
  return result;
}

Bits LinearMap::reach() const {
  Bits all = 0;
  for (Bits image : images)
    all |= image;
  return all;
}

Bits LinearMap::ignored() const {
  Bits all = 0;
  for (auto [bit, image] : llvm::enumerate(images))
    all |= Bits{!image} << bit;
  return all;
}

int64_t TileShape::elements() const { return llvm::product_of(sizes); }

unsigned TileShape::bits(unsigned dim) const { return llvm::Log2_64_Ceil(sizes[dim]); }

unsigned TileShape::shift(unsigned dim) const {
  unsigned total = 0;
  for (unsigned inner = dim + 1; inner < rank(); ++inner)
    total += bits(inner);
  return total;
}

unsigned TileShape::indexBits() const { return rank() ? shift(0) + bits(0) : 0; }

Bits TileShape::evenBits() const {
  Bits even = 0;
  for (auto [dim, size] : llvm::enumerate(sizes))
    even |= along(dim, (size & -size) - 1);
  return even;
}

Bits TileShape::indexOf(ArrayRef<int64_t> coordinates) const {
  Bits index = 0;
  for (auto [dim, coordinate] : llvm::enumerate(coordinates))
    index |= along(dim, coordinate);
  return index;
}

SmallVector<int64_t> TileShape::coordinates(Bits index) const {
  SmallVector<int64_t> all;
  for (unsigned dim = 0; dim < rank(); ++dim)
    all.push_back(coordinate(index, dim));
  return all;
}

int64_t TileShape::ordinal(Bits index) const {
  int64_t place = 0;
  for (unsigned dim = 0; dim < rank(); ++dim)
    place = place * sizes[dim] + coordinate(index, dim);
  return place;
}

bool TileShape::contains(Bits index) const {
  return llvm::all_of(llvm::seq(rank()),
                      [&](unsigned dim) { return coordinate(index, dim) < sizes[dim]; });
}

LinearMap TileShape::coordinateMap(unsigned dim) const {
  SmallVector<int64_t> dims(rank(), -1);
  dims[dim] = 0;
  return mapTo(TileShape(sizes[dim]), dims);
}

LinearMap TileShape::mapTo(const TileShape &target, ArrayRef<int64_t> dims) const {
  SmallVector<Bits> images(indexBits());
  for (auto [dim, to] : llvm::enumerate(dims))
    for (unsigned bit = 0; to >= 0 && bit < std::min(bits(dim), target.bits(to)); ++bit)
      images[shift(dim) + bit] = target.along(to, int64_t{1} << bit);
  return LinearMap(images);
}

LinearMap TileShape::mapTo(const TileShape &target) const {
  return mapTo(target, llvm::to_vector(llvm::seq<int64_t>(rank())));
}

TileShape TileShape::transposed() const {
  TileShape turned = *this;
  std::swap(turned.sizes.back(), turned.sizes.end()[-2]);
  return turned;
}

LinearMap TileShape::transposition() const {
  SmallVector<int64_t> dims = llvm::to_vector(llvm::seq<int64_t>(rank()));
  std::swap(dims.back(), dims.end()[-2]);
  return mapTo(transposed(), dims);
}

} // namespace mlir::tile
