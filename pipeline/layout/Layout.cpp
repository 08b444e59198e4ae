#include "pipeline/layout/Layout.h"

#include "llvm/ADT/STLExtras.h"

namespace mlir::tile {

Layout::Layout(TileShape shape, LinearMap threads, unsigned laneBits)
    : tileShape(std::move(shape)), threadMap(std::move(threads)), laneBits(laneBits) {}

Layout Layout::coalesced(const TileShape &shape, BlockShape block, unsigned dim, unsigned run) {
  Bits leading = shape.rank() ? shape.mask(dim) : 0;
  Bits inRun = shape.rank() ? shape.along(dim, run - 1) : 0;
  SmallVector<Bits> order = splitBits(leading & ~inRun);

  // The first lanes make whole lines of the leading dimension. After them, the bits that reach
  // padding come last: threads on such a bit sit idle part of the time.
  order.truncate(std::min<size_t>(order.size(), run > 1 ? 3 : 5));
  Bits left = shape.allBits() & ~inRun & ~LinearMap(order).reach();
  for (Bits kind : {shape.evenBits(), ~shape.evenBits()})
    for (Bits part : {leading, ~leading})
      llvm::append_range(order, splitBits(left & kind & part));
  order.resize(block.threadBits());
  return {shape, LinearMap(order), block.laneBits};
}

SmallVector<Bits> Layout::registers(Bits without) const {
  Bits mask = registerBits() & ~without;
  SmallVector<Bits> indices;
  Bits index = 0;
  do {
    if (tileShape.contains(index))
      indices.push_back(index);
    index = (index - mask) & mask; // The next subset of the mask.
  } while (index);
  return indices;
}

unsigned Layout::run(unsigned dim) const {
  unsigned length = 1;
  while (tileShape.along(dim, length) & tileShape.mask(dim) & registerBits())
    length *= 2;
  return length;
}

Layout Layout::mapped(const LinearMap &map, const TileShape &shape) const {
  return {shape, threadMap.then(map), laneBits};
}

} // namespace mlir::tile
