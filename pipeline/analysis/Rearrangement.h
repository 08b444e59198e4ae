// The ops that only move or repeat a tile's elements, as linear maps.
#pragma once

#include "pipeline/layout/LinearMap.h"

#include "mlir/IR/Operation.h"

namespace mlir::tile {

/// For a broadcast, transpose or reshape of a tile: the map from an index of the result to that of
/// the operand's element. Nothing for other ops, and for a reshape that moves padding.
std::optional<LinearMap> sourceIndexOf(Operation *op);

/// Whether a reshape leaves each element its index.
bool keepsPadding(const TileShape &from, const TileShape &to);

/// Whether `op` computes each element of its results from the same element of its operands.
bool isElementwise(Operation *op);

/// Whether `value` is the result of a `tile.to_tf32`, or is made only of its elements.
bool isRoundedToTf32(Value value);

} // namespace mlir::tile
