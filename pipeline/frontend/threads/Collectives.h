// The parts of `expand-collectives`.
#pragma once

#include "pipeline/analysis/Integers.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Target.h"

namespace mlir::tile {

/// A thread's place in its block, as indices. Warps are cut from the threads in the order x, y, z.
struct ThreadPlace {
  ThreadPlace(func::FuncOp kernel, const Chip &chip);

  std::array<Value, 3> ids, extents;
  Value number, threads, lane, warp, warps;
  unsigned mostThreads;
  bool warpsAreWhole;
};

/// Shared memory for `count` scalars, for as long as the kernel runs.
Value sharedScratch(func::FuncOp kernel, Location loc, int64_t count, Type element);

/// Whether all of a block's threads reach `op` if any does.
bool isReachedByAll(Operation *op);

/// Moves each reduction that is not `uniform` out of the branches that only some threads take. The
/// others give it the identity.
void gatherForReductions(func::FuncOp kernel);

/// Moves a shuffle or a reduction to where all threads reach it. It may fail partway, and the
/// kernel still means the same.
LogicalResult bringAllThreads(Operation *op, IntegerAnalysis &uniformity);

/// Replaces each shuffle with an exchange through shared memory, in which all threads take part.
LogicalResult shuffleInMemory(func::FuncOp kernel, const ThreadPlace &place, const Chip &chip);

/// Makes each gpu.mma_matrix a vector of the elements that a lane holds.
LogicalResult expandMatrices(func::FuncOp kernel, const ThreadPlace &place, const Target &target);

} // namespace mlir::tile
