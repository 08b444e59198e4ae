// How a tile moves from one register layout to another.
#pragma once

#include "pipeline/layout/Layout.h"

namespace mlir::tile {

/// A conversion within each warp. A thread fetches the element at index i from the lane
/// `sourceLane(i)`, trying each register that `choices` spans and keeping the right one.
struct Exchange {
  /// The index bits that are in registers at the source, and vary with the receiving thread.
  Bits choices = 0;
  /// How many elements each thread fetches: its registers, times those that it tries for each.
  int64_t fetches = 0;
  /// Whether any element comes from another lane.
  bool shuffles = false;
  /// Takes a tile index to a lane that holds it at the source.
  LinearMap sourceLane;
};

/// The exchange that converts `from` to `to`, if there is one that costs less than shared memory.
std::optional<Exchange> planExchange(const Layout &from, const Layout &to, bool canShuffle);

/// A conversion through shared memory, in as many rounds as its scratch buffer needs.
struct RoundTrip {
  /// The index bits that number the rounds. The result has them in registers. Where the source has
  /// them in threads, only some threads store in each round.
  Bits rounds = 0;
  /// Takes a tile index to an offset in the scratch buffer. Neither side has a bank conflict.
  LinearMap offsets;
  int64_t scratchElements = 0;
};

/// A round trip that takes at most `maxElements` of scratch, or as few as can be.
RoundTrip planRoundTrip(const Layout &from, const Layout &to, unsigned elementBytes,
                        int64_t maxElements);

} // namespace mlir::tile
