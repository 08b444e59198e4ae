// The steps by which a plan is filled in. Each takes the fastest choice that is legal and that the
// constraints leave, and records in the plan what it had to miss. ChooseSchedule.cpp has their
// order.
#pragma once

#include "pipeline/schedule/Constraints.h"

namespace mlir::tile {

// Warps.cpp

/// The count that suits the kernel's tiles, if registers allow.
unsigned usualWarps(const Sites &sites);

/// The counts that are worth weighing, the usual one first.
SmallVector<unsigned> candidateWarps(const Sites &sites);

// Instructions.cpp

void chooseInstructions(Plan &plan, const Constraints &constraints);

// Staging.cpp

/// Finds the tiles that those instructions need in shared memory, and any ingredients that the plan
/// stages.
void findStaging(Plan &plan, const Constraints &constraints);

// Routes.cpp

void chooseReadRoutes(Plan &plan, const Constraints &constraints);

/// Gives whether any write now goes by TMA.
bool chooseTensorStores(Plan &plan, const Constraints &constraints);

/// Gives whether any of those now takes half the shared memory.
bool chooseSingleBoxes(Plan &plan, const Constraints &constraints);

// Producer.cpp

constexpr StringLiteral noMulticast = "neighbouring blocks do not multicast their reads";

/// Gives whether a producer now starts any read. Multicast and persistence come with it.
bool chooseProducer(Plan &plan, const Constraints &constraints);

/// Gives whether the producer now also brings any row that a loop would otherwise wait for.
bool chooseDeliveredRows(Plan &plan, const Constraints &constraints);

// Teams.cpp

/// Whether each product adds tiles that the producer brings to sums that its loop only carries.
/// Warps that do nothing else then keep the tensor cores busy.
bool onlyAccumulatesDeliveries(const Plan &plan);

/// Gives whether two teams of consumers now take alternate iterations.
bool chooseTeams(Plan &plan, const Constraints &constraints);

// Multiplier.cpp

/// Gives whether a role of its own now starts the products. Any multicast then pairs blocks.
bool chooseMultiplier(Plan &plan, const Constraints &constraints);

// Depths.cpp

/// How much a plan spends on running ahead.
struct Depth {
  /// What becomes of the tiles that threads load.
  enum Prefetch : uint8_t { IntoRings, IntoRegisters, Never };

  unsigned stages; ///< Of an asynchronous copy in a loop.
  Prefetch prefetch;
  bool doublesOthers; ///< Whether a producer's reads outside any loop get two buffers.
};

/// Those that make a difference to this plan, the deepest first.
SmallVector<Depth> candidateDepths(const Plan &plan);

void chooseStages(Plan &plan, Depth depth, const Constraints &constraints);

/// Gives whether any read now waits for the products before its own.
bool chooseLateReads(Plan &plan, const Constraints &constraints);

// Overlap.cpp

/// Gives whether any product now overlaps.
bool chooseOverlaps(Plan &plan, const Constraints &constraints);

// Groups.cpp

/// Gives whether two groups of the block's warps now take turns at the matrix units.
bool chooseGroups(Plan &plan, const Constraints &constraints);

// SumBlocks.cpp

/// Only an order splits a sum, since whether that pays depends on the launch. `add-variants` gives
/// one to a variant. This reports an order that the kernel cannot obey.
LogicalResult checkSumBlocks(const Sites &sites, const Constraints &constraints);

// Order.cpp

void chooseOrder(Plan &plan, const Constraints &constraints);

} // namespace mlir::tile
