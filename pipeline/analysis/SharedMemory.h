// When shared buffers live, and where they fit. The schedule's estimate and the allocation both
// come from this.
#pragma once

#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

/// Numbers a kernel's ops in program order, with a gap after each.
class Timeline {
public:
  explicit Timeline(func::FuncOp kernel);

  /// For an op with regions, the moments before and after all that it holds.
  unsigned start(Operation *op) const { return spans.at(op).first; }
  unsigned end(Operation *op) const { return spans.at(op).second; }
  /// The gap in which `value` first exists.
  unsigned birthOf(Value value) const;
  unsigned length() const { return count; }

private:
  DenseMap<Operation *, std::pair<unsigned, unsigned>> spans;
  unsigned count = 0;
};

/// Something that takes shared memory for a while.
struct Tenant {
  int64_t end() const { return offset + size.bytes; }
  bool meets(const Tenant &other) const { return from <= other.until && other.from <= until; }

  Operation *op;
  Footprint size;
  unsigned from, until;
  bool goesLast = false; ///< Whether it takes what room the others leave.
  unsigned teams = 1;    ///< Each has its own copy. The offset is that of the first team's.
  int64_t offset = 0;
};

/// The op, in the block of `alloc`, that holds its last use.
Operation *lastUseOf(AllocOp alloc);

/// All that the kernel's ops allocate.
SmallVector<Tenant> tenantsOf(func::FuncOp kernel, const Timeline &timeline);

/// Gives each tenant a place that is free for all its life, and returns the bytes that they span.
/// Teams run at once, so after what they share, each has a stretch to itself.
int64_t pack(MutableArrayRef<Tenant> tenants);

/// The longest stretch below `limit` that no packed tenant takes at `moment`, and that each of so
/// many teams can have.
int64_t roomAt(ArrayRef<Tenant> tenants, unsigned moment, int64_t limit, unsigned teams);

/// How far apart the teams of `role` have their copies of a buffer.
int64_t teamStrideOf(Region &role);

/// Where `allocate-shared` put a buffer, a queue or a channel.
inline std::optional<int64_t> byteOffsetOf(Operation *op) {
  return cast<SharedOwnerOpInterface>(op).getByteOffset();
}

inline bool lacksPlace(Operation *op) {
  auto owner = dyn_cast<SharedOwnerOpInterface>(op);
  return owner && !owner.getByteOffset() && owner.getFootprint();
}

inline int64_t bytesOf(Operation *op) {
  return cast<SharedOwnerOpInterface>(op).getFootprint()->bytes;
}

} // namespace mlir::tile
