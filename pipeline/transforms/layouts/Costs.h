// What a choice of layouts costs one thread, over a whole run of its kernel.
#pragma once

#include "pipeline/transforms/layouts/Assignment.h"
#include "pipeline/transforms/layouts/Preferences.h"

namespace mlir::tile {

/// In quarters of an instruction. These are counts, and not times: they only have to rank choices.
using Cost = int64_t;

/// Whether `op` is as right and about as fast in `layout` as in any. Atomics and pins have no
/// choice, a product has at most two, and an access to global memory must stay coalesced.
bool canWorkIn(Operation *op, const Layout &layout);

/// Whether every element of `tile` is the same, which makes it free in all layouts at once.
bool isSplat(Value tile);

/// Whether a second copy of the op that makes `tile` may give it in `layout`.
bool isRepeatable(Value tile, const Layout &layout, const Preferences &preferences);

class Costs {
public:
  Costs(const Assignment &assignment, const Preferences &preferences, const Target &target)
      : assignment(assignment), preferences(preferences), target(target) {}

  /// That of doing `op` in `layout`.
  Cost work(Operation *op, const Layout &layout) const;

  /// How a tile that was made in one layout gets to another.
  struct Bridge {
    Cost cost = 0;
    /// Both hold if it is computed again from a tile that is converted.
    bool recomputes = false, converts = false;
  };
  Bridge bridge(Value tile, const Layout &from, const Layout &to) const;

private:
  Cost converting(Value tile, const Layout &from, const Layout &to) const;
  /// Nothing if it costs more than `most`.
  std::optional<Bridge> recomputing(Value tile, const Layout &layout, Cost most) const;

  const Assignment &assignment;
  const Preferences &preferences;
  const Target &target;
};

/// Whether `op` loads a row that would hold many registers while a loop's products run.
bool crowdsProducts(Operation *op, const Layout &layout);

} // namespace mlir::tile
