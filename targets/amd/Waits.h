// s_barrier waits for no access. The fence before it asks for a wait, but LLVM 22 takes that as
// advice, and drops it from a loop that is entered with nothing in flight.
#pragma once

#include "targets/amd/Chips.h"

namespace mlir::tile::amd {

/// No intrinsic makes this wait.
constexpr StringLiteral storeWaitOfRdna3 = "s_waitcnt_vscnt null, 0x0";

/// On CDNA: waits until at most `left` of the wave's accesses to global memory are in flight.
void awaitLoads(ImplicitLocOpBuilder &&b, uint64_t left);

/// Where a loop's trip begins by storing to LDS all that the trip before has loaded, waits for
/// those loads together. LLVM would wait for each in turn, though they have had a whole trip to
/// arrive.
void awaitPrefetches(ModuleOp module);

/// Puts waits that LLVM must keep after each release fence of a lowered module, barriers' included.
void insertWaits(ModuleOp module, Isa generation);

} // namespace mlir::tile::amd
