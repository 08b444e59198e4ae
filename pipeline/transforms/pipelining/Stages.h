// A loop's stages, from the schedule or from its author's marks.
#pragma once

#include "pipeline/analysis/LoopStages.h"

namespace mlir::tile {

struct Pipeline {
  LoopStages stages;
  unsigned buffers = 1; ///< The most that any read has.
};

/// Takes the hints off `loop`. Reports marks that cannot be honoured.
FailureOr<Pipeline> stagesOf(scf::ForOp loop);

/// Adds a loop to the metadata's `loops`, and marks the rings of buffers that are its own.
void recordDepth(scf::ForOp loop, unsigned buffers, ArrayRef<AllocOp> rings);

/// Replaces the loop with a prologue, and a loop of steps.
void expand(Pipeline pipeline);

} // namespace mlir::tile
