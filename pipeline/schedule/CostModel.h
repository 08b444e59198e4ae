// What a plan will take: shared memory, registers and time.
//
// Sizes are mostly known only at launch, so a time is relative: a product of factors, each of which
// is 1 where the plan loses nothing to one cause.
#pragma once

#include "pipeline/schedule/Constraints.h"

namespace mlir::tile {

/// For the plans that have one count of warps, and so the same instructions and buffers.
class SharedMemoryModel {
public:
  explicit SharedMemoryModel(const Plan &plan);

  /// Sets `sharedBytes` and `crampsScratch`. The bytes include the least scratch with which any
  /// layout conversion can be made, so a plan that fits here fits when it is allocated.
  void estimate(Plan &plan) const;

private:
  /// A moment at which inference may put a conversion.
  struct Scratch {
    unsigned moment;
    int64_t leastBytes, wantedBytes;
  };

  void findScratch(const Plan &plan);

  SmallVector<Tenant> tenants;
  DenseMap<const StagedTile *, size_t> tenantOf;
  SmallVector<Scratch> scratches;
};

/// Likewise.
class RegisterModel {
public:
  explicit RegisterModel(const Plan &plan);

  /// The most that a thread which computes will need.
  int64_t estimate(const Plan &plan) const;

private:
  SmallVector<int64_t>
      liveAcross;        ///< For each product, the registers of the tiles that outlive it.
  int64_t elsewhere = 0; ///< The most that are needed at any other op.
};

/// About how many instructions on f32 an op takes, over all its elements. A mask counts for none,
/// since most iterations lose it when their loop is split.
int64_t arithmeticOf(Operation *op);

/// Fills in the rest of the estimate, from its bytes and registers.
void estimateTime(Plan &plan, unsigned usualWarps, const Constraints &constraints);

} // namespace mlir::tile
