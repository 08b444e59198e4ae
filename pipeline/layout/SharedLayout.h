// Shared-memory layouts: linear maps from a tile's index to an offset in elements.
#pragma once

#include "pipeline/layout/Layout.h"

namespace mlir::tile {

/// The widest access that a thread makes, and the unit that swizzles keep whole.
constexpr unsigned maxAccessBytes = 16;
/// One pass over the 32 banks.
constexpr unsigned bankLineBytes = 128;
/// The rows after which a swizzle repeats.
constexpr unsigned swizzleRows = 8;

/// The widest of 128, 64 and 32 bytes that divides a row, or 0.
unsigned widestSwizzle(const TileShape &shape, unsigned elementBytes);

/// The most elements along a side of one box of TMA.
constexpr int64_t maxBoxSize = 256;

/// Whether TMA can bring a tile of one dimension. It is one box, of whole lines and with no
/// swizzle.
bool isTensorRow(const TileShape &shape, unsigned elementBytes);

/// The layout that TMA writes and wgmma reads, and on which `ldmatrix` has no bank conflict. The
/// tile is cut into panels `swizzleBytes` wide, each stored row by row; within one, the 16-byte
/// chunks of a row are permuted by the row's number. With no swizzle, the offset is the index.
/// `flips` replaces that permutation: each bit of the 128-byte line's number flips these bits of
/// the offset in bytes.
LinearMap swizzledLayout(const TileShape &shape, unsigned elementBytes, unsigned swizzleBytes,
                         ArrayRef<int64_t> flips = {});

/// How many turns the banks take to serve the lanes that they could serve in one.
unsigned bankTurns(const Layout &layout, const LinearMap &offsets, unsigned elementBytes,
                   unsigned banks);

/// The bytes that a tile takes in that layout. Padding after the last element takes none.
int64_t swizzledBytes(const TileShape &shape, unsigned elementBytes, unsigned swizzleBytes);

/// The register bits of `layout` that one access can cover, in the order in which they lie in
/// memory. `offsets` is the memory's layout.
SmallVector<Bits> contiguousRegisters(const Layout &layout, const LinearMap &offsets,
                                      unsigned elementBytes);

/// A transposing read gives lane i of every sixteen the i-th column of a 4x16 matrix, whose rows
/// those lanes address four elements at a time. This is the layout in which they must address it
/// for the result to be `layout`, if there is one.
std::optional<Layout> layoutBeforeTransposing(const Layout &layout, const LinearMap &offsets,
                                              unsigned elementBytes);

} // namespace mlir::tile
