#include "pipeline/analysis/Rearrangement.h"

#include "pipeline/ir/Tile.h"

namespace mlir::tile {

/// The sizes with each power of two merged into the dimension before it. Shapes that agree in
/// these have their padding in the same places.
static SmallVector<int64_t> mergedSizes(const TileShape &shape) {
  SmallVector<int64_t> merged{1};
  for (int64_t size : llvm::reverse(shape.getSizes())) {
    merged.back() *= size;
    if (!llvm::isPowerOf2_64(merged.back()))
      merged.push_back(1);
  }
  return merged;
}

bool keepsPadding(const TileShape &from, const TileShape &to) {
  return mergedSizes(from) == mergedSizes(to);
}

std::optional<LinearMap> sourceIndexOf(Operation *op) {
  if (!isa<vector::BroadcastOp, vector::TransposeOp, vector::ShapeCastOp>(op) ||
      !isTile(op->getOperand(0)))
    return std::nullopt;
  TileShape source = shapeOf(op->getOperand(0)), result = shapeOf(op->getResult(0));
  if (auto transpose = dyn_cast<vector::TransposeOp>(op))
    return result.mapTo(source, transpose.getPermutation());
  if (isa<vector::BroadcastOp>(op)) {
    auto first = int64_t(source.rank()) - int64_t(result.rank());
    return result.mapTo(source, llvm::to_vector(llvm::seq<int64_t>(first, source.rank())));
  }
  if (!keepsPadding(source, result))
    return std::nullopt;
  return LinearMap::identity(result.indexBits());
}

bool isRoundedToTf32(Value value) {
  Operation *op = value.getDefiningOp();
  if (op && (isa<SliceOp>(op) || sourceIndexOf(op)))
    return isRoundedToTf32(op->getOperand(0));
  return isa_and_present<ToTf32Op>(op);
}

bool isElementwise(Operation *op) {
  return op->hasTrait<OpTrait::Elementwise>() &&
         llvm::is_contained({"arith", "math", "tile"}, op->getName().getDialectNamespace());
}

} // namespace mlir::tile
