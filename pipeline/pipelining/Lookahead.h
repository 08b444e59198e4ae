// What it takes to issue a loop's loads some iterations early.
#pragma once

#include "pipeline/dialect/Tile.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tile {

/// An asynchronous copy that is committed and awaited at once, into a buffer of the iteration.
struct Fetch {
  CopyAsyncOp copy;
  CommitOp commit;
  AwaitOp await;
};

struct Lookahead {
  SmallVector<Fetch> fetches;
  SmallVector<LoadOp> loads; ///< Those that wait in registers.
  /// The ops of the body that compute their operands, in order, and the carried values that those
  /// read. The loop runs a second copy of both, ahead of the first.
  SmallVector<Operation *> addressing;
  SmallVector<BlockArgument> carried;

  bool empty() const { return fetches.empty() && loads.empty(); }
};

/// Finds the loads that can be issued early. If the depth was `ordered`, that is every load of a
/// tile, and one that cannot be is an error. Otherwise it is those that fill shared buffers.
FailureOr<Lookahead> findLookahead(scf::ForOp loop, bool ordered);

/// The waits that can move to the next iteration: each covers one product, whose accumulator the
/// loop only carries, and whose operands stay put for that long.
SmallVector<MmaWaitOp> findDeferrableWaits(scf::ForOp loop, const Lookahead &lookahead);

} // namespace mlir::tile
