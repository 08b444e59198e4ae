// The ways to write a constant's elements, brought to one.
#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"

namespace mlir::tile {

/// The elements of a dense, sparse or `dense_resource` constant. Reports at `loc`, and gives null,
/// if the source does not hold them.
DenseElementsAttr denseElementsOf(ElementsAttr constant, Location loc);

} // namespace mlir::tile
