// Which values of per-thread code may differ between the threads of a block.
#pragma once

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"

namespace mlir::tile {

class Uniformity {
public:
  explicit Uniformity(Operation *kernel);

  bool isUniform(Value value) const { return !varying.contains(value); }

private:
  void markVarying(ValueRange values);
  void passOn(OpOperand &use);

  DenseSet<Value> varying;
  SmallVector<Value> pending;
};

} // namespace mlir::tile
