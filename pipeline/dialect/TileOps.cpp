// The ops' verifiers.
#include "pipeline/dialect/Tile.h"

#define GET_OP_CLASSES
#include "pipeline/dialect/TileOps.cpp.inc"

namespace mlir::tile {

LogicalResult GridOp::verify() {
  if (!llvm::equal(getBody()->getArgumentTypes(), getCounts().getTypes()))
    return emitOpError("needs one index argument for each count");
  return success();
}

template <typename ExtentOp>
static LogicalResult verifyExtent(ExtentOp op) {
  if (op.getDim() >= uint64_t(op.getArgument().getType().getRank()))
    return op.emitOpError("names a dimension that its memref lacks");
  return success();
}
LogicalResult SizeOp::verify() { return verifyExtent(*this); }
LogicalResult StrideOp::verify() { return verifyExtent(*this); }

LogicalResult ViewOp::verify() {
  if (int64_t(getSizes().size()) != getType().getRank())
    return emitOpError("needs one size and one stride for each dimension");
  if (getType().getElementType() != getArgument().getType().getElementType())
    return emitOpError("cannot change the element type");
  return success();
}

LogicalResult verifyAccess(Operation *op) {
  auto access = cast<AccessOpInterface>(op);
  MemRefType memref = access.getMemref().getType();
  VectorType tile = access.getTileType();
  if (int64_t(access.getIndices().size()) != memref.getRank())
    return op->emitOpError("needs one index for each dimension of the memref");
  if (int64_t(access.getDims().size()) != tile.getRank() ||
      access.getInBounds().size() != access.getDims().size())
    return op->emitOpError("needs an entry in dims and in_bounds for each dimension of the tile");
  for (int64_t dim : access.getDims())
    if (dim >= memref.getRank() || (dim >= 0 && llvm::count(access.getDims(), dim) > 1))
      return op->emitOpError("has dims that are not distinct dimensions of the memref");
  if (tile.getElementType() != memref.getElementType())
    return op->emitOpError("needs a tile and a memref of the same element type");
  if (Value mask = access.getMask())
    if (mask.getType() != tile.clone(IntegerType::get(op->getContext(), 1)))
      return op->emitOpError("needs a mask of i1 with the tile's shape");
  if (Value offsets = access.getOffsets())
    if (offsets.getType() != tile.clone(IndexType::get(op->getContext())))
      return op->emitOpError("needs offsets of index with the tile's shape");
  return success();
}

LogicalResult SlotOp::inferReturnTypes(MLIRContext *context, std::optional<Location>,
                                       Adaptor adaptor, SmallVectorImpl<Type> &types) {
  auto ring = dyn_cast<BufferType>(adaptor.getRing().getType());
  if (!ring)
    return failure();
  types.push_back(BufferType::get(context, ring.getTile(), 1, ring.getSwizzle()));
  return success();
}

LogicalResult LoadSharedOp::verify() {
  VectorType whole = getBuffer().getType().getTile(), part = getType();
  if (getIndices().empty()
          ? whole == part
          : int64_t(getIndices().size()) == whole.getRank() &&
                whole.getElementType() == part.getElementType() &&
                llvm::all_of_zip(part.getShape(), whole.getShape(), std::less_equal<>()))
    return success();
  return emitOpError("reads the whole buffer, or a part of it with one index for each dimension");
}

static LogicalResult verifyProduct(Operation *op, ArrayRef<int64_t> a, ArrayRef<int64_t> b,
                                   ArrayRef<int64_t> c) {
  size_t rank = c.size();
  if (rank < 2 || a.size() != rank || b.size() != rank || a.drop_back() != c.drop_back() ||
      b.drop_back(2) != c.drop_back(2) || b.back() != c.back() || a.back() != b[rank - 2])
    return op->emitOpError("multiplies [..., m, k] by [..., k, n] into [..., m, n]");
  return success();
}

LogicalResult MmaOp::verify() {
  return verifyProduct(*this, getA().getType().getShape(), getB().getType().getShape(),
                       getType().getShape());
}

LogicalResult MmaAsyncOp::verify() {
  auto sizes = [](Value operand, bool transposed) {
    auto buffer = dyn_cast<BufferType>(operand.getType());
    SmallVector<int64_t> result(
        (buffer ? buffer.getTile() : cast<VectorType>(operand.getType())).getShape());
    if (transposed)
      std::ranges::reverse(result);
    return result;
  };
  if (getType().getRank() != 2 || (getTransposedA() && isTile(getA())))
    return emitOpError("takes single matrices, and can transpose only those in shared memory");
  return verifyProduct(*this, sizes(getA(), getTransposedA()), sizes(getB(), getTransposedB()),
                       getType().getShape());
}

LogicalResult ReduceOp::verify() {
  SmallVector<int64_t> kept;
  for (auto [dim, size] : llvm::enumerate(getSource().getType().getShape()))
    if (!llvm::is_contained(getDims(), int64_t(dim)))
      kept.push_back(size);
  if (int64_t(kept.size() + getDims().size()) != getSource().getType().getRank() ||
      int64_t(kept.size() + getPartial()) != getType().getRank() ||
      !llvm::equal(kept, getType().getShape().take_front(kept.size())))
    return emitOpError("needs a result with the dimensions that it does not reduce");
  return success();
}

LinearMap ReduceOp::getResultMap() {
  TileShape source = shapeOf(getSource());
  SmallVector<int64_t> dims;
  for (int64_t dim = 0, next = 0; dim < source.rank(); ++dim)
    dims.push_back(llvm::is_contained(getDims(), dim) ? -1 : next++);
  return source.mapTo(shapeOf(getResult()), dims);
}

} // namespace mlir::tile
