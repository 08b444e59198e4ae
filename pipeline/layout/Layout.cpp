#include "pipeline/layout/Layout.h"

#include "llvm/ADT/STLExtras.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

#include <bit>

namespace mlir::tile {

Layout::Layout(TileShape shape, LinearMap threads, unsigned laneBits)
    : tileShape(std::move(shape)), threadMap(std::move(threads)), laneBits(laneBits) {}

BlockShape BlockShape::of(unsigned warpSize, unsigned warps) {
  return {llvm::Log2_32(warpSize), llvm::Log2_32_Ceil(warps), std::bit_ceil(warps) - warps};
}

static int64_t oddFactorOf(int64_t x) { return x >> std::countr_zero(uint64_t(x)); }

std::optional<Layout> Layout::forAnyWarps(const TileShape &shape, BlockShape block, bool mayCopy,
                                          Builder build) {
  if (!block.missingWarps)
    return build(shape, block);
  auto extended = [&](const Layout &part, ArrayRef<Bits> lastWarps) {
    SmallVector<Bits> images(part.threads().then(part.shape().mapTo(shape)).getImages());
    llvm::append_range(images, lastWarps);
    return Layout(shape, LinearMap(images), block.laneBits);
  };
  int64_t odd = oddFactorOf(block.warps());
  for (unsigned dim = 0; dim < shape.rank(); ++dim) {
    if (oddFactorOf(shape.size(dim)) != odd)
      continue;
    SmallVector<int64_t> sizes(shape.getSizes());
    sizes[dim] /= odd;
    if (auto part = build(ArrayRef(sizes), {block.laneBits, llvm::Log2_64(block.warps() / odd)}))
      return extended(*part, splitBits(shape.mask(dim) & ~shape.evenBits()));
  }
  auto most = mayCopy ? build(shape, {block.laneBits, block.warpBits - 1}) : std::nullopt;
  return most ? std::optional(extended(*most, 0)) : std::nullopt;
}

bool Layout::fits(BlockShape block) const {
  return llvm::all_of(llvm::seq(block.warps(), 1U << block.warpBits), [&](Bits warp) {
    Bits thread = warp << laneBits;
    return thread & threadMap.ignored() || !tileShape.contains(threadMap(thread));
  });
}

bool Layout::hasIdleThreads(BlockShape block) const {
  Bits uneven = threadMap.reach() & ~tileShape.evenBits();
  if (!uneven || !block.missingWarps)
    return uneven;
  Bits ofWarps = LinearMap(warps()).reach();
  for (unsigned dim = 0; dim < tileShape.rank(); ++dim)
    if (uneven == (tileShape.mask(dim) & ~tileShape.evenBits()) && !(uneven & ~ofWarps))
      return llvm::any_of(llvm::seq(block.warps()), [&](Bits warp) {
        return !tileShape.contains(threadMap(warp << laneBits));
      });
  return true;
}

Layout Layout::coalesced(const TileShape &shape, BlockShape block, unsigned dim, unsigned run) {
  if (block.missingWarps)
    return *forAnyWarps(shape, block, /*mayCopy=*/true,
                        [&](const TileShape &part, BlockShape even) -> std::optional<Layout> {
                          // The warps may not divide a run among them.
                          if (part != shape && run > 1U << part.bits(dim))
                            return std::nullopt;
                          return coalesced(part, even, dim, run);
                        });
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
