// Where a thread's elements of a tile lie in memory, and which of them exist.
#pragma once

#include "pipeline/ir/Simt.h"
#include "pipeline/lowering/distribute/Distributor.h"

namespace mlir::tile {

/// Tells the registers that hold elements from those that hold padding, or lie past an end.
class Bounds {
public:
  /// `ends[d]`, where it is given and not null, is an i32 at most the tile's size.
  Bounds(Distributor &d, const Layout &layout, ArrayRef<Value> ends = {});

  /// Whether this thread's register `index` is inside. Null if every thread's is.
  Value contains(Bits index);
  /// The same, leaving out one dimension.
  Value containsAcross(Bits index, std::optional<unsigned> skipped);
  /// How many elements are inside from that register on along `dim`, which may be negative.
  Value roomAlong(Bits index, unsigned dim);

private:
  Value containsAlong(Bits index, unsigned dim);

  Distributor &d;
  const Layout layout;
  SmallVector<Value> ends, rooms;
  DenseMap<std::pair<unsigned, int64_t>, Value> tests;
};

/// A thread's part in an access to global memory.
class GlobalAddressing {
public:
  GlobalAddressing(Distributor &d, AccessOpInterface access, const Layout &layout);

  Value address(Bits index);
  /// Whether the element is to be touched, or null if it always is.
  Value guard(Bits index);
  /// Whether each run is touched as a whole or not at all, or null if that is certain.
  Value runsAreWhole();

  /// Numbers the registers that one aligned access covers.
  LinearMap run;
  Bounds bounds;

private:
  GlobalAddressing(Distributor &d, AccessOpInterface access, const Layout &layout,
                   SmallVector<Value> ends);
  /// In elements, from `pointer`.
  Value offsetOf(Bits index);
  Value advanced(Value offset, Value count, Term step);

  Distributor &d;
  AccessOpInterface access;
  const Layout layout;
  SmallVector<Value> ends, strides;
  Value pointer, threadOffset; ///< The offset is in elements.
  bool isNear = false; ///< Whether `pointer` is the tile's own, and all of the tile is near it.
};

/// The first element of what a view is taken of.
Value pointerTo(ArithBuilder &b, Value argument);
/// `pointer` moved on by an `index` of bytes, which may differ between threads.
simt::AddressOp movedBy(ArithBuilder &b, Value pointer, Value byteOffset);

/// A buffer's handle, moved on by a swizzled offset in bytes.
Value movedInBuffer(ArithBuilder &b, BufferType type, Value handle, Value byteOffset);

/// A thread's addresses in a shared buffer.
class SharedAddressing {
public:
  /// `offsets` takes a tile index to an offset in elements, and `threads` a thread to its first
  /// index.
  SharedAddressing(Distributor &d, SharedBuffer buffer, const LinearMap &offsets,
                   const LinearMap &threads);

  Value address(Bits index);

private:
  LinearMap inBytes(const LinearMap &offsets) const;

  Distributor &d;
  unsigned elementBytes;
  LinearMap byteOffsets;
  Value base, varying;
  Bits varyingBits;
};

/// Moves the registers of `tile` whose index has the bits `fixed` as in `which`, in the widest
/// accesses that `offsets` allows. Registers that hold padding are left out.
struct SharedTransfer {
  SharedBuffer buffer;
  LinearMap offsets;
  /// Only the elements whose index has `which` in the bits `fixed` move.
  Bits fixed = 0, which = 0;

  void store(Distributor &d, const Registers &tile) const;
  void load(Distributor &d, Registers &tile) const;
};

} // namespace mlir::tile
