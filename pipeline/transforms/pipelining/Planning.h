// From a loop's hints to its schedule.
#pragma once

#include "pipeline/ir/Target.h"
#include "pipeline/transforms/pipelining/Schedule.h"

namespace mlir::tile {

struct Plan {
  Schedule schedule;
  unsigned buffers = 1; ///< The most that any read has.
  bool ordered = false; ///< Whether the user, and not "auto", chose.
};

/// Takes the hints off `loop`. Reports an order that cannot be honoured.
FailureOr<Plan> planLoop(scf::ForOp loop, const Chip &chip, BlockShape block);

/// The shared memory that a block can take, and leave room for as many as its registers allow.
int64_t sharedPerBlock(scf::ForOp loop, const Chip &chip, BlockShape block);

/// The depth that "auto" gives a loop whose buffers take `slotBytes` for each iteration, beside
/// `otherBytes`.
int64_t chooseDepth(scf::ForOp loop, int64_t slotBytes, int64_t otherBytes, const Chip &chip,
                    BlockShape block);

/// Adds a loop to the metadata's `loops`, and marks the rings of buffers that are its own.
void recordDepth(scf::ForOp loop, unsigned buffers, bool ordered, ArrayRef<AllocOp> rings);

/// Replaces the loop with a prologue, and a loop of steps.
void expand(Plan plan);

} // namespace mlir::tile
