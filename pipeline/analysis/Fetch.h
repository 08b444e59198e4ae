// The form in which a copy can be moved to another iteration, or to another role.
#pragma once

#include "pipeline/ir/Tile.h"

namespace mlir::tile {

/// An asynchronous copy that is committed and awaited at once, into a buffer of the iteration.
struct Fetch {
  static std::optional<Fetch> match(Operation *op);
  void erase();

  CopyAsyncOp copy;
  CommitOp commit;
  AwaitOp await;
};

} // namespace mlir::tile
