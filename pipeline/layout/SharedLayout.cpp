#include "pipeline/layout/SharedLayout.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace mlir::tile {

unsigned widestSwizzle(const TileShape &shape, unsigned elementBytes) {
  if (shape.rank() < 2 || shape.size(shape.rank() - 2) % swizzleRows)
    return 0;
  for (unsigned bytes : {128, 64, 32})
    if (shape.getSizes().back() * elementBytes % bytes == 0)
      return bytes;
  return 0;
}

bool isTensorRow(const TileShape &shape, unsigned elementBytes) {
  return shape.rank() == 1 && shape.size(0) <= maxBoxSize &&
         shape.size(0) * elementBytes % bankLineBytes == 0;
}

LinearMap swizzledLayout(const TileShape &shape, unsigned elementBytes, unsigned swizzleBytes,
                         ArrayRef<int64_t> flips) {
  if (!swizzleBytes)
    return LinearMap::identity(shape.indexBits());
  Bits columns = shape.mask(shape.rank() - 1), rows = shape.mask(shape.rank() - 2);
  Bits inPanel = swizzleBytes / elementBytes - 1;
  SmallVector<Bits> order;
  for (Bits part : {inPanel, rows, columns & ~inPanel, shape.allBits() & ~columns & ~rows})
    llvm::append_range(order, splitBits(part));

  // The number of the 128-byte line is XORed into the number of the chunk.
  SmallVector<Bits> swizzle = splitBits(shape.allBits());
  for (Bits &offset : swizzle) {
    Bits line = offset * elementBytes / bankLineBytes, bit = std::countr_zero(line);
    Bits bytes = flips.empty()        ? line % (swizzleBytes / maxAccessBytes) * maxAccessBytes
                 : bit < flips.size() ? flips[bit]
                                      : 0;
    offset ^= bytes / elementBytes;
  }
  return LinearMap(order).inverse(shape.indexBits()).then(LinearMap(swizzle));
}

int64_t swizzledBytes(const TileShape &shape, unsigned elementBytes, unsigned swizzleBytes) {
  SmallVector<int64_t> last;
  for (int64_t size : shape.getSizes())
    last.push_back(size - 1);
  int64_t offset = swizzledLayout(shape, elementBytes, swizzleBytes)(shape.indexOf(last));
  return llvm::alignTo((offset + 1) * elementBytes,
                       std::max(maxAccessBytes, swizzleRows * swizzleBytes));
}

/// The number of independent ones among `images`, once each is cut down to `mask`.
static unsigned rankOf(ArrayRef<Bits> images, Bits mask) {
  SmallVector<Bits> basis;
  for (Bits image : images) {
    image &= mask;
    for (Bits known : basis)
      image = std::min(image, image ^ known);
    if (image)
      basis.push_back(image);
  }
  return basis.size();
}

unsigned bankTurns(const Layout &layout, const LinearMap &offsets, unsigned elementBytes,
                   unsigned banks) {
  constexpr unsigned bankBytes = 4;
  unsigned width = std::max(
      bankBytes, elementBytes << contiguousRegisters(layout, offsets, elementBytes).size());
  auto pieces =
      llvm::map_to_vector(layout.lanes().take_front(llvm::Log2_32(banks * bankBytes / width)),
                          [&](Bits lane) { return offsets(lane) * elementBytes / width; });
  return 1U << (rankOf(pieces, ~Bits{0}) - rankOf(pieces, banks * bankBytes / width - 1));
}

std::optional<Layout> layoutBeforeTransposing(const Layout &layout, const LinearMap &offsets,
                                              unsigned elementBytes) {
  SmallVector<Bits> threads(layout.threads().getImages());
  SmallVector<Bits> rows = splitBits(layout.registerBits() & layout.shape().evenBits());
  if (elementBytes != 2 || layout.lanes().size() < 4 ||
      layout.threads().reach() & ~layout.shape().evenBits())
    return std::nullopt;
  // A lane wants its elements in the order of the dimension that the columns do not run along.
  for (unsigned dim = 0; dim < layout.shape().rank(); ++dim)
    if (layout.shape().mask(dim) & threads[0])
      llvm::erase_if(rows, [&](Bits bit) { return bit & layout.shape().mask(dim); });
  if (rows.size() < 2)
    return std::nullopt;
  SmallVector<Bits> run{threads[0], threads[1]};
  llvm::copy(std::array{threads[2], threads[3], rows[0], rows[1]}, threads.begin());
  Layout read(layout.shape(), LinearMap(threads), layout.lanes().size());
  return ArrayRef(run) ==
                 ArrayRef<Bits>(contiguousRegisters(read, offsets, elementBytes)).take_front(2)
             ? std::optional(read)
             : std::nullopt;
}

SmallVector<Bits> contiguousRegisters(const Layout &layout, const LinearMap &offsets,
                                      unsigned elementBytes) {
  SmallVector<Bits> found;
  for (Bits offset = 1; offset * elementBytes < maxAccessBytes; offset *= 2) {
    // The offset's bit must come from one register bit alone, or the order would vary.
    SmallVector<Bits> sources = splitBits(layout.shape().allBits());
    llvm::erase_if(sources, [&](Bits bit) { return !(offsets(bit) & offset); });
    if (sources.size() != 1 || offsets(sources[0]) != offset ||
        !(sources[0] & layout.registerBits()))
      break;
    found.push_back(sources[0]);
  }
  return found;
}

} // namespace mlir::tile
