// One way to run a kernel, while it is being weighed against others.
#pragma once

#include "pipeline/analysis/PartialSums.h"
#include "pipeline/analysis/TensorMemory.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/schedule/Sites.h"

#include <memory>

namespace mlir::tile {

struct ProductPlan {
  /// Whether a loop waits for it on every trip, to add its result to the true sums.
  bool isPromoted() const { return partialSum || instruction->promotionDepth; }

  const MatrixInstruction *instruction;
  std::optional<PartialSum> partialSum = std::nullopt;
  bool overlaps = false, takesTurns = false;
};

inline Route routeOf(Engine engine) {
  return engine == Engine::Tensor ? Route::Tensor : Route::Threads;
}

struct ReadPlan {
  Engine engine() const { return route == Route::Tensor ? Engine::Tensor : Engine::Threads; }
  bool isAsync() const { return route == Route::Threads || route == Route::Tensor; }
  /// The shared buffers that it needs.
  unsigned slots() const { return route == Route::Shared && !hasRing ? 1 : stages; }
  bool mayBeLate(const ReadSite &site) const {
    return site.latestPlace && route == Route::Shared && slots() == 1;
  }

  Route route = Route::Registers;
  unsigned stages = 1;
  bool hasRing = true, byProducer = false, multicasts = false, isLate = false;
};

struct WritePlan {
  BufferType boxes; ///< Those through which TMA writes it. Null if the threads do.
  bool hasSingleBox = false;
};

/// A tile that lies in shared memory for a product, or for a `tile.take`.
struct StagedTile {
  Footprint size;
  Operation *lastUse = nullptr; ///< In the tile's own block.
  bool feedsWarpgroups = false; ///< Whether wgmma reads it.
  bool isReadByThreads = false;
  bool hasOtherUses = false; ///< Whether it is needed in registers too.
  /// Whether it is there only to be copied early. Threads read it, and compute an operand.
  bool isIngredient = false;
  bool isTransposed = false; ///< Whether threads transpose it as they store it.
  bool isRounded = false;    ///< Whether TMA rounds it to tf32 on the way.
};

/// By the tile; or, for a buffer that the source allocates, by that.
using Staging = llvm::MapVector<Value, StagedTile>;

/// What a plan is expected to take.
struct Estimate {
  int64_t sharedBytes = 0;
  bool crampsScratch = false; ///< Whether a conversion may have to go in many rounds.
  int64_t registers = 0, mostRegisters = 0;
  unsigned blocksPerSm = 1;
  double time = 0; ///< Relative to that of a plan that loses none.
};

/// A fast path that a check has ruled out.
struct Miss {
  Operation *op;
  std::string what;
  Cause cause;
};

struct Plan {
  BlockShape blockAt(Operation *op) const;

  /// Null for a read that goes to registers.
  const StagedTile *bufferOf(const ReadSite &site) const;

  bool hasProducer() const { return llvm::any_of(reads, std::mem_fn(&ReadPlan::byProducer)); }
  /// Whether the producer's threads make copies, and so all of them run.
  bool hasCopiers() const {
    return llvm::any_of(
        reads, [](const ReadPlan &x) { return x.byProducer && x.route == Route::Threads; });
  }
  bool hasCluster() const { return llvm::any_of(reads, std::mem_fn(&ReadPlan::multicasts)); }

  /// Whether splitting its loops takes bounds or masks out of them.
  bool gainsBySplitting() const { return hasCopiers() || splitsConsumersLoops(); }
  bool splitsConsumersLoops() const;

  /// With the producer's and the multiplier's.
  unsigned launchedThreads() const;

  /// What each role keeps once they have traded registers.
  unsigned producerRegisters(unsigned blocksPerSm) const;
  unsigned consumerRegisters(unsigned blocksPerSm) const;

  /// The most shared memory that a block can take, beside the others on its SM.
  int64_t sharedLimit(unsigned blocksPerSm) const;

  ScheduleAttr toAttribute() const;

  const Sites *sites;
  unsigned warps; ///< In each team.
  unsigned teams = 1;
  unsigned groups = 1;        ///< Into which those warps fall, to take turns at the matrix units.
  bool hasMultiplier = false; ///< Whether a role of its own starts the products.
  SmallVector<ProductPlan> products;
  ColumnDemand tensorColumns;
  SmallVector<ReadPlan> reads;
  SmallVector<WritePlan> writes;
  std::shared_ptr<const Staging> staging;
  /// Whether operands are computed from reads that could be copied early, and whether those are.
  bool hasIngredients = false, stagesIngredients = false;
  unsigned bandRows = 1, sumBlocks = 1;
  bool longestFirst = false, isPersistent = false, splitsLoops = false;
  /// What the user has fixed, of the resources that otherwise follow from the rest.
  std::array<std::optional<unsigned>, 2> roleRegisters;
  std::optional<unsigned> mostSharedBytes;
  Estimate estimate;
  SmallVector<Miss, 0> misses;
};

} // namespace mlir::tile
