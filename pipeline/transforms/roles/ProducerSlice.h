// The part of a kernel that a producer needs in order to make some of its copies.
#pragma once

#include "pipeline/ir/Remarks.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::tile {

class ProducerSlice {
public:
  /// Adds `copy`, with its address and the control flow around it, unless one thread running ahead
  /// of the others could not compute those.
  std::optional<std::string> add(CopyAsyncOp copy);

  /// Clones the slice's part of `block`. `cloneCopy` makes each copy.
  using CopyCloner = function_ref<void(OpBuilder &, CopyAsyncOp, IRMapping &)>;
  void clone(Block &block, OpBuilder &b, IRMapping &values, CopyCloner cloneCopy) const;

private:
  DenseSet<Value> needed;
  DenseSet<Operation *> around; ///< The copies, and the ops that hold them.
};

} // namespace mlir::tile
