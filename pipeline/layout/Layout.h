// Register layouts: which thread holds which element of a tile.
//
// A layout gives each bit of the thread's number one bit of the tile's index, or none. The index
// bits that are left over number the thread's registers. With four threads and a 2x8 tile:
//
//   thread bit   1          2            thread 0 1 2 3 hold     0 0 1 1 0 0 1 1
//   index bit    column 2   row 1                                2 2 3 3 2 2 3 3
//
// and columns 1 and 4 count the four registers. A thread bit that has no index bit makes copies.
// Registers have no order of their own, so layouts that differ by a renaming are equal.
//
// Sizes that are not powers of two have padding. Where only registers reach it they do not exist,
// so 192 rows cost three times what 64 do. Where threads reach it, they are masked.
#pragma once

#include "pipeline/layout/LinearMap.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>

namespace mlir::tile {

/// The threads that share a tile: a block's, or a role's.
///
/// A count of warps that is no power of two is rounded up to one, as a tile's sizes are. The warps
/// that this adds do not exist, so a layout may give them only padding or copies. 12 warps share
/// 192 rows, and the missing four would hold rows 192 to 255.
struct BlockShape {
  static BlockShape of(unsigned warpSize, unsigned warps);

  unsigned laneBits = 0;
  unsigned warpBits = 0;
  unsigned missingWarps = 0;

  unsigned warps() const { return (1U << warpBits) - missingWarps; }
  unsigned threadBits() const { return laneBits + warpBits; }
  unsigned threads() const { return warps() << laneBits; }
};

class Layout {
public:
  Layout() = default;
  /// `threads` has the lanes' bits first. Its images are distinct single bits, or zero.
  Layout(TileShape shape, LinearMap threads, unsigned laneBits);

  /// Each thread holds runs of `run` elements along `dim`, and the next thread holds the next run.
  static Layout coalesced(const TileShape &shape, BlockShape block, unsigned dim, unsigned run);

  /// Extends `build`, which takes only powers of two of warps, to any block. The odd factor of the
  /// warps divides a dimension that has the same one. Failing that, if it `mayCopy`, the warps
  /// beyond a power of two hold copies.
  using Builder = llvm::function_ref<std::optional<Layout>(const TileShape &, BlockShape)>;
  static std::optional<Layout> forAnyWarps(const TileShape &shape, BlockShape block, bool mayCopy,
                                           Builder build);

  /// Whether every element is held by a warp that exists.
  bool fits(BlockShape block) const;

  /// Whether some thread of `block` holds padding in a register that others fill.
  bool hasIdleThreads(BlockShape block) const;

  const TileShape &shape() const { return tileShape; }
  /// Takes a thread's number to the index of its first element.
  const LinearMap &threads() const { return threadMap; }
  ArrayRef<Bits> lanes() const { return threadMap.getImages().take_front(laneBits); }
  ArrayRef<Bits> warps() const { return threadMap.getImages().drop_front(laneBits); }

  /// The index bits that number a thread's registers.
  Bits registerBits() const { return tileShape.allBits() & ~threadMap.reach(); }
  /// The indices that thread 0 holds, less those with any of the bits `without`. Every other
  /// thread holds these, XORed with its own first index.
  SmallVector<Bits> registers(Bits without = 0) const;
  /// How many elements that follow one another along `dim` each thread holds.
  unsigned run(unsigned dim) const;

  /// The layout in which each thread holds the images of its elements under `map`.
  Layout mapped(const LinearMap &map, const TileShape &shape) const;
  Layout transposed() const { return mapped(tileShape.transposition(), tileShape.transposed()); }

  bool operator==(const Layout &) const = default;

private:
  TileShape tileShape;
  LinearMap threadMap;
  unsigned laneBits = 0;
};

} // namespace mlir::tile
