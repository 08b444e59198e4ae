// The ops' verifiers.
#include "pipeline/ir/Tile.h"

#define GET_OP_CLASSES
#include "pipeline/ir/TileOps.cpp.inc"

namespace mlir::tile {

LogicalResult GridOp::verify() {
  if (!llvm::equal(getBody()->getArgumentTypes(), getCounts().getTypes()))
    return emitOpError("needs one index argument for each count");
  return success();
}

LogicalResult MemoryOp::verify() {
  bool isSized =
      getLength() ? getSpace() == Space::Shared && getType().getRank() == 1 &&
                        getType().getLayout().isIdentity()
                  : getType().hasStaticShape() && getType().isStrided() &&
                        llvm::all_of(getType().getStridesAndOffset().first, ShapedType::isStatic);
  if (!isSized || getSpace() == Space::Global || getSpace() == Space::Foreign ||
      !llvm::isPowerOf2_64(getAlignment()))
    return emitOpError(
        "needs static sizes and strides; only shared memory of one dimension may have a length");
  if (getSpace() == Space::Constant &&
      int64_t(getContents().value_or(ArrayRef<int8_t>()).size()) != getStaticBytes())
    return emitOpError("needs contents that fill it");
  return success();
}

int64_t MemoryOp::getStaticBytes() {
  if (getLength() || !getType().getNumElements())
    return 0;
  int64_t last = 0;
  for (auto [size, stride] : llvm::zip(getType().getShape(), getType().getStridesAndOffset().first))
    last += (size - 1) * stride;
  return (last + 1) * storageBytes(getType());
}

void PointerOp::build(OpBuilder &b, OperationState &state, Value argument) {
  build(b, state, LLVM::LLVMPointerType::get(b.getContext(), unsigned(spaceOf(argument))),
        argument);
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
  if (MemRefType whole = getArgument().getType();
      getType().getElementType() != whole.getElementType() &&
      !whole.getElementType().isInteger(8) && whole.getRank())
    return emitOpError("can change the element type only of bytes, or behind a bare pointer");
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

template <typename Op>
static LogicalResult verifyBufferAccess(Op op, VectorType tile) {
  ArrayRef<int64_t> lanes = op.getLanes().getType().getShape();
  if (tile.getElementType() != op.getMemref().getType().getElementType() || !tile.getRank() ||
      tile.getShape().drop_back() != lanes ||
      (op.getMask() && op.getMask().getType().getShape() != lanes))
    return op.emitOpError("needs a mask with the shape of its offsets, and a tile of the memref's "
                          "elements with one more dimension");
  if (int64_t bytes = tile.getShape().back() * storageBytes(tile);
      bytes > 16 || !llvm::isPowerOf2_64(bytes))
    return op.emitOpError() << "moves " << bytes
                            << " bytes at each offset, and can move 1, 2, 4, 8 or 16";
  return success();
}

LogicalResult BufferLoadOp::verify() { return verifyBufferAccess(*this, getType()); }
LogicalResult BufferStoreOp::verify() { return verifyBufferAccess(*this, getValue().getType()); }

LogicalResult SlotOp::inferReturnTypes(MLIRContext *context, std::optional<Location>,
                                       Adaptor adaptor, SmallVectorImpl<Type> &types) {
  auto ring = dyn_cast<BufferType>(adaptor.getRing().getType());
  if (!ring)
    return failure();
  types.push_back(BufferType::get(context, ring.getTile(), 1, ring.getSwizzle(), nullptr, false,
                                  ring.getFlips()));
  return success();
}

LogicalResult SlotOp::verify() {
  if (isa_and_present<PartOp, TransposedOp>(getRing().getDefiningOp()))
    return emitOpError("takes a whole ring; choose the slot first, and the view afterwards");
  if (uint64_t(getConstantIntValue(getSlot()).value_or(0)) >= getRing().getType().getSlots())
    return emitOpError() << "names a slot past the ring's " << getRing().getType().getSlots();
  return success();
}

/// `start` has nothing for a coordinate that is known only at run time.
static LogicalResult verifyPart(Operation *op, VectorType whole, VectorType part,
                                ArrayRef<std::optional<int64_t>> start, bool isAligned) {
  if (part.getRank() != whole.getRank() || int64_t(start.size()) != whole.getRank() ||
      part.getElementType() != whole.getElementType())
    return op->emitOpError(
        "needs the whole's rank and element type, and a start in each dimension");
  for (auto [first, size, end] : llvm::zip(start, part.getShape(), whole.getShape()))
    if (int64_t at = first.value_or(0);
        at < 0 || at > end - size || (isAligned && at % llvm::PowerOf2Ceil(size)))
      return op->emitOpError() << "takes " << size << " of " << end << " elements from " << at
                               << "; it must fit"
                               << (isAligned ? ", and start at a multiple of its size" : "");
  return success();
}

LogicalResult SliceOp::verify() {
  return verifyPart(*this, getSource().getType(), getType(),
                    llvm::to_vector_of<std::optional<int64_t>>(getStart()), /*isAligned=*/true);
}

LogicalResult PartOp::verify() {
  return verifyPart(*this, getSource().getType().getTile(), getType().getTile(),
                    llvm::map_to_vector(getStart(), [](Value x) { return getConstantIntValue(x); }),
                    /*isAligned=*/false);
}

LogicalResult TransposedOp::verify() {
  VectorType source = getSource().getType().getTile();
  SmallVector<int64_t> sizes(source.getShape());
  if (sizes.size() >= 2)
    std::swap(sizes.back(), sizes.end()[-2]);
  if (sizes.size() < 2 || getType().getTile() != VectorType::get(sizes, source.getElementType()))
    return emitOpError("needs a result with the source's last two sizes swapped");
  return success();
}

int64_t MmaOp::getStretch() {
  int64_t depth = getA().getType().getShape().back();
  return getScales().empty() ? depth : depth / shapeOf(getScales()[0]).getSizes().back();
}

bool MmaOp::isScaledBy(const MatrixInstruction &instruction) {
  return !getScales().empty() && !getElementTypeOrSelf(getScales()[0]).isF32() &&
         getStretch() == instruction.scaleStretch;
}

int64_t MmaOp::getDepthFor(const MatrixInstruction &instruction) {
  return isScaledBy(instruction) ? getA().getType().getShape().back() : getStretch();
}

static bool scalesFit(ValueRange scales, VectorType a, VectorType sums) {
  if (scales.size() != 2 || getElementTypeOrSelf(scales[0]) != getElementTypeOrSelf(scales[1]) ||
      sums.getRank() != 2 || !sums.getElementType().isF32())
    return false;
  TileShape left = shapeOf(scales[0]), right = shapeOf(scales[1]);
  return left.rank() == 2 && left.size(0) == sums.getDimSize(0) &&
         right == TileShape({left.size(1), sums.getDimSize(1)}) &&
         a.getDimSize(1) % left.size(1) == 0;
}

static LogicalResult verifyProduct(ProductOpInterface op) {
  VectorType left = tileTypeOf(op->getOperand(0)), right = tileTypeOf(op->getOperand(1)),
             sums = tileTypeOf(op->getResult(0));
  ArrayRef<int64_t> a = left.getShape(), b = right.getShape(), c = sums.getShape();
  size_t rank = c.size();
  if (rank < 2 || a.size() != rank || b.size() != rank || a.drop_back() != c.drop_back() ||
      b.drop_back(2) != c.drop_back(2) || b.back() != c.back() || a.back() != b[rank - 2])
    return op.emitOpError("multiplies [..., m, k] by [..., k, n] into [..., m, n]");
  if (!op.getScales().empty() && !scalesFit(op.getScales(), left, sums))
    return op.emitOpError(
        "takes scales of [m, g] and [g, n] and of one type, where g divides k, for sums of f32");
  if (op.getPacked() && (op.getScales().empty() || !left.getElementType().isInteger(8) ||
                         !right.getElementType().isInteger(8)))
    return op.emitOpError("is packed only with operands of i8, and with scales");
  return success();
}

LogicalResult MmaOp::verify() { return verifyProduct(*this); }

LogicalResult MmaAsyncOp::verify() {
  if (getType().getRank() != 2)
    return emitOpError("takes single matrices");
  if (getByPanels() && !isZero(getAcc()))
    return emitOpError("goes by panels only from an accumulator of zeros");
  for (Operation *user : getResult().getUsers())
    if (!isa<MmaWaitOp, MmaAsyncOp>(user) && !user->hasTrait<OpTrait::IsTerminator>())
      return user->emitError(
          "this uses a product that may still be running; pass it through tile.mma_wait first");
  return verifyProduct(*this);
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

LogicalResult PrefetchOp::verify() {
  auto view = getMemref().getDefiningOp<ViewOp>();
  if (!view || view.getSizes().size() != getIndices().size() ||
      spaceOf(view.getArgument()) != Space::Global)
    return emitOpError("needs a tile.view of an argument, and an index for each of its dimensions");
  return success();
}

LogicalResult ScanOp::verify() {
  if (getDim() >= getType().getRank())
    return emitOpError("needs one of its tile's dimensions");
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
