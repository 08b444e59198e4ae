// The operations by which reductions combine elements.
#pragma once

#include "pipeline/ir/Builder.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tile {

/// The scalar or tile of `type` that leaves any other as it is.
Value identityOf(ArithBuilder &b, vector::CombiningKind kind, Type type);

/// One step of a reduction. An addition may be fused with a product that allows it.
Value combine(ArithBuilder &b, vector::CombiningKind kind, Value x, Value y);

/// The kind of which `op` is one step, if the order of such steps is free.
std::optional<vector::CombiningKind> reorderableKindOf(Operation *op);

/// Of an op of `arith`, whatever its flags.
std::optional<vector::CombiningKind> combiningKindOf(OperationName name);

/// Of any kind but `assign`.
vector::CombiningKind combiningKindOf(arith::AtomicRMWKind kind);

} // namespace mlir::tile
