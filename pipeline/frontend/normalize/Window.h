// What the two steps that resolve memrefs share.
#pragma once

#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Tile.h"

namespace mlir::tile {

/// The operands of a `tile.view`.
struct Window {
  Value argument, offset;
  SmallVector<Value> sizes, strides;

  static Window of(Value view) {
    auto op = view.getDefiningOp<ViewOp>();
    return {op.getArgument(), op.getOffset(), op.getSizes(), op.getStrides()};
  }
  Window withoutDims() const { return {argument, offset, {}, {}}; }
  void addDim(Value size, Value stride) { sizes.push_back(size), strides.push_back(stride); }

  /// What the type knows is constant, however the view came about.
  Value build(ArithBuilder &b, MemRefType type) {
    SmallVector<int64_t> staticStrides = type.getStridesAndOffset().first;
    for (int64_t dim = 0; dim < type.getRank(); ++dim) {
      if (!type.isDynamicDim(dim))
        sizes[dim] = b.index(type.getDimSize(dim));
      if (ShapedType::isStatic(staticStrides[dim]))
        strides[dim] = b.index(staticStrides[dim]);
    }
    return ViewOp::create(b, type, argument, offset, sizes, strides);
  }
};

/// Leaves no memref that a loop, a branch or a select gives. Where one was passed on, it leaves a
/// cast to its root's number, which is unused, and to its window's offset, sizes and strides.
LogicalResult stopCarryingMemrefs(Operation *kernel);

} // namespace mlir::tile
