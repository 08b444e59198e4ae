// What `--stats` counts: how well each warp's accesses fit the banks, and the memory transactions.
#pragma once

#include "pipeline/ir/Target.h"

#include <map>

namespace mlir::tile::sim {
class Thread;

class Statistics {
public:
  explicit Statistics(const Chip &chip) : chip(chip) {}

  /// One lane's part in an access. The nth time that each lane of a warp reaches an op is taken to
  /// be one instruction. `used` is 0 for a lane that is masked off.
  void record(Operation *op, const Thread &thread, bool isShared, uint64_t address, uint32_t width,
              uint32_t used);
  /// A copy of a box, which is one access. A run is an address in global memory and a size.
  void recordBox(Operation *op, ArrayRef<std::pair<uint64_t, uint32_t>> runs);
  /// Adds up what has been recorded. Call it when a cluster has ended.
  void settle();

  void print(raw_ostream &stream) const;

private:
  struct Part {
    uint64_t address;
    uint32_t lane, width, used;
  };
  struct Warp {
    SmallVector<uint32_t, 0> counts; ///< For each lane.
    std::vector<SmallVector<Part, 0>> instructions;
  };
  struct Totals {
    uint64_t sharedAccesses = 0, conflicts = 0;
    uint64_t globalAccesses = 0, usedBytes = 0, movedBytes = 0;
  };

  Totals &totalsOf(Operation *op);
  void countShared(ArrayRef<Part> parts, Totals &totals) const;
  void countGlobal(ArrayRef<Part> parts, Totals &totals) const;

  const Chip &chip;
  /// By op, whether it is the op's shared access, block and warp.
  DenseMap<std::tuple<Operation *, unsigned, unsigned, unsigned>, Warp> warps;
  std::map<std::pair<std::string, unsigned>, Totals> lines;
};

} // namespace mlir::tile::sim
