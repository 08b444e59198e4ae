// What is known of an access to global memory: its alignment, its best layout, and what it
// overlaps.
#pragma once

#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Tile.h"

namespace mlir::tile {

/// The least that a thread copies in the background.
constexpr unsigned minThreadCopyBytes = 4;

/// How many low bits of an integer scalar are known to be zero, up to 32.
unsigned knownZeroBits(Value integer);

/// The dimension of the access's tile whose elements are neighbours in memory, if any is known to
/// be.
std::optional<unsigned> contiguousDim(AccessOpInterface access);

/// The longest run along that dimension that is always aligned, up to 16 bytes. At least 1. With
/// offsets, it is the longest that may be aligned, and a thread must test its addresses.
unsigned alignedRun(AccessOpInterface access);
/// What that would be if the index along the tile's last dimension were zero.
unsigned longestRun(AccessOpInterface access);

/// For an access with offsets: whether each run of this length is known to be aligned.
bool runsAreAligned(AccessOpInterface access, unsigned run);

/// A layout in which neighbouring lanes touch neighbouring memory, each with up to `run` elements.
Layout coalescedLayout(AccessOpInterface access, BlockShape block, unsigned run);

/// Whether the access uses whole memory transactions if it is made in `layout`.
bool isCoalesced(AccessOpInterface access, const Layout &layout);

/// What keeps its runs under 16 bytes.
Obstacle whyNarrow(AccessOpInterface access);

/// Whether `view` is all of its argument, as that was passed.
bool isWholeArgument(ViewOp view);

/// The dimension of its argument of which the view's `dim` is a part, if there is one.
std::optional<int64_t> uncroppedDim(ViewOp view, int64_t dim);

/// What keeps `engine` from moving what the access does, to or from a shared buffer.
Obstacle whyNotAsync(AccessOpInterface access, Engine engine);

/// The operands that say which elements it touches.
SmallVector<Value> placeOf(AccessOpInterface access);

inline bool writesMemory(AccessOpInterface access) {
  return hasEffect<MemoryEffects::Write>(access, access.getMemref());
}

/// Whether `op` at most reads tiles, apart from what is in its regions. It then makes no difference
/// how many blocks run it.
inline bool onlyReads(Operation *op) {
  return isa<LoadOp, CheckIndicesOp>(op) || op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
         isMemoryEffectFree(op);
}

/// Whether `op` is in the copy of a stencil's body that `tile-stencils` makes for the border.
bool isOnStencilBorder(Operation *op);

/// Whether two memref arguments may share memory.
bool mayOverlap(Value first, Value second);

/// A write within `scope` that may touch what `access` does, or null.
Operation *findOverlappingWrite(Operation *scope, AccessOpInterface access);

} // namespace mlir::tile
