// The operations by which reductions combine elements.
#pragma once

#include "pipeline/Builder.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tile {

/// The scalar or tile of `type` that leaves any other as it is.
Value identityOf(ArithBuilder &b, vector::CombiningKind kind, Type type);

inline Value combine(ArithBuilder &b, vector::CombiningKind kind, Value x, Value y) {
  return vector::makeArithReduction(b, b.getLoc(), kind, x, y);
}

} // namespace mlir::tile
