// Follows each memref back to an argument, composing the views on the way.
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/frontend/normalize/Symbols.h"
#include "pipeline/frontend/normalize/Window.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {

static SmallVector<Value> valuesOf(ArithBuilder &b, ArrayRef<OpFoldResult> mixed) {
  return getValueOrCreateConstantIndexOp(b, b.getLoc(), mixed);
}

static Value offsetInType(ArithBuilder &b, Value argument) {
  int64_t offset = cast<MemRefType>(argument.getType()).getStridesAndOffset().second;
  return ShapedType::isStatic(offset)   ? b.index(offset)
         : isa<BlockArgument>(argument) ? OffsetOp::create(b, argument)
                                        : b.index(0);
}

/// The dimensions of size 1 that a subview's type leaves out. The sizes tell them apart, except
/// among neighbours that all have size 1, where the strides do. The op's own `getDroppedDims` goes
/// by the strides alone, and errs where they are dynamic or equal.
static llvm::SmallBitVector droppedDims(memref::SubViewOp op) {
  MemRefType full = memref::SubViewOp::inferResultType(op.getSourceType(), op.getStaticOffsets(),
                                                       op.getStaticSizes(), op.getStaticStrides());
  SmallVector<int64_t> fullStrides = full.getStridesAndOffset().first;
  SmallVector<int64_t> strides = op.getType().getStridesAndOffset().first;
  auto unitsFrom = [](MemRefType type, size_t dim) {
    return type.getShape().drop_front(dim).take_while([](int64_t n) { return n == 1; }).size();
  };
  llvm::SmallBitVector dropped(full.getRank());
  for (size_t dim = 0, kept = 0; dim < dropped.size(); kept += !dropped[dim++]) {
    size_t offered = unitsFrom(full, dim), wanted = unitsFrom(op.getType(), kept);
    dropped[dim] = offered > wanted && (!wanted || fullStrides[dim] != strides[kept]);
  }
  return dropped;
}

static Window compose(ArithBuilder &b, memref::SubViewOp op, const Window &source) {
  Window window = source.withoutDims();
  SmallVector<Value> offsets = valuesOf(b, op.getMixedOffsets());
  SmallVector<Value> sizes = valuesOf(b, op.getMixedSizes());
  SmallVector<Value> steps = valuesOf(b, op.getMixedStrides());
  llvm::SmallBitVector dropped = droppedDims(op);
  for (auto [dim, stride] : llvm::enumerate(source.strides)) {
    Value origin = withOriginFact(b, offsets[dim], source.sizes[dim]);
    window.offset = b.add(window.offset, b.mul(origin, stride));
    if (!dropped[dim])
      window.addDim(sizes[dim], b.mul(stride, steps[dim]));
  }
  return window;
}

static Window compose(ArithBuilder &b, memref::ReinterpretCastOp op, const Window &source) {
  Value offset = valuesOf(b, op.getMixedOffsets())[0];
  return {source.argument, b.sub(offset, offsetInType(b, source.argument)),
          valuesOf(b, op.getMixedSizes()), valuesOf(b, op.getMixedStrides())};
}

static Window compose(ArithBuilder &b, memref::CollapseShapeOp op, const Window &source) {
  Window window = source.withoutDims();
  for (const ReassociationIndices &group : op.getReassociationIndices()) {
    // The stride is that of the innermost dimension that has more than one element.
    Value size = source.sizes[group[0]], stride = source.strides[group[0]];
    for (int64_t dim : llvm::drop_begin(group)) {
      size = b.mul(size, source.sizes[dim]);
      stride = b.select(b.eq(source.sizes[dim], 1), stride, source.strides[dim]);
    }
    window.addDim(size, stride);
  }
  return window;
}

static Window compose(ArithBuilder &b, memref::ExpandShapeOp op, const Window &source) {
  Window window{source.argument, source.offset, valuesOf(b, op.getMixedOutputShape()), {}};
  window.strides.assign(window.sizes.size(), b.index(1));
  for (auto [group, inner] : llvm::zip(op.getReassociationIndices(), source.strides))
    for (Value stride = inner; int64_t dim : llvm::reverse(group)) {
      window.strides[dim] = stride;
      stride = b.mul(stride, window.sizes[dim]);
    }
  return window;
}

static Window compose(ArithBuilder &, memref::TransposeOp op, const Window &source) {
  Window window = source.withoutDims();
  for (unsigned dim = 0; dim < source.sizes.size(); ++dim) {
    unsigned from = op.getPermutation().getDimPosition(dim);
    window.addDim(source.sizes[from], source.strides[from]);
  }
  return window;
}

static Window dense(ArithBuilder &b, Value argument, Value offset, SmallVector<Value> sizes) {
  SmallVector<Value> strides(sizes.size(), b.index(1));
  for (size_t dim = sizes.size(); dim > 1; --dim)
    strides[dim - 2] = b.mul(strides[dim - 1], sizes[dim - 1]);
  return {argument, offset, std::move(sizes), strides};
}

static Window compose(ArithBuilder &b, memref::ViewOp op, const Window &source) {
  Value offset = b.divUnsigned(b.add(source.offset, op.getByteShift()), storageBytes(op.getType()));
  return dense(b, source.argument, offset,
               valuesOf(b, getMixedValues(op.getType().getShape(), op.getSizes(), b)));
}

static Value buildSize(ArithBuilder &b, const Window &window, Value dim) {
  Value size = b.index(0);
  for (auto [number, candidate] : llvm::enumerate(window.sizes))
    size = b.select(b.eq(dim, number), candidate, size);
  return size;
}

/// What replaces the results of an op on a resolved memref, or nothing if the op stays.
static SmallVector<Value> resolve(Operation *op) {
  ArithBuilder b(op);
  Window source = Window::of(op->getOperand(0));
  auto view = [&](Window window) {
    return SmallVector<Value>{window.build(b, cast<MemRefType>(op->getResult(0).getType()))};
  };
  return llvm::TypeSwitch<Operation *, SmallVector<Value>>(op)
      .Case<memref::SubViewOp, memref::ReinterpretCastOp, memref::CollapseShapeOp,
            memref::ExpandShapeOp, memref::TransposeOp, memref::ViewOp>(
          [&](auto op) { return view(compose(b, op, source)); })
      .Case<memref::CastOp, memref::MemorySpaceCastOp, memref::AssumeAlignmentOp>(
          [&](auto) { return view(source); })
      .Case([&](memref::DimOp op) { return SmallVector{buildSize(b, source, op.getIndex())}; })
      .Case([&](memref::RankOp) { return SmallVector{b.index(int64_t(source.sizes.size()))}; })
      .Case([&](memref::ExtractStridedMetadataOp) {
        Value skipped = offsetInType(b, source.argument);
        SmallVector<Value> results = view({source.argument, b.sub(0, skipped), {}, {}});
        results.push_back(b.add(skipped, source.offset));
        llvm::append_range(results, llvm::concat<Value>(source.sizes, source.strides));
        return results;
      })
      .Case([&](UnrealizedConversionCastOp passed) {
        SmallVector<Value> numbers{b.index(0), source.offset};
        llvm::append_range(numbers, llvm::concat<Value>(source.sizes, source.strides));
        return passed.getResultTypes() == ValueRange(numbers).getTypes() ? numbers
                                                                         : SmallVector<Value>();
      })
      .Default(SmallVector<Value>());
}

/// The sizes and strides of an argument, of a `tile.memory`, or of a vendor's cast of a view.
static Window wholeOf(ArithBuilder &b, Value root, MemRefType type) {
  if (auto own = root.getDefiningOp<MemoryOp>())
    return dense(
        b, root, b.index(0),
        SmallVector<Value>(type.getRank(), own.getLength() ? Value(own.getLength()) : b.index(1)));
  if (Operation *cast = root.getDefiningOp()) {
    Window source = Window::of(cast->getOperand(0));
    return {root, b.index(0), source.sizes, source.strides};
  }
  Window window{root, b.index(0), {}, {}};
  for (int64_t dim = 0; dim < type.getRank(); ++dim) {
    Value size = SizeOp::create(b, root, dim);
    window.addDim(size, StrideOp::create(b, root, dim));
  }
  return window;
}

static void wrap(Value root) {
  auto type = cast<MemRefType>(root.getType());
  auto users = llvm::to_vector(llvm::make_pointer_range(root.getUses()));
  ArithBuilder b(root.getLoc(), OpBuilder(root.getContext()));
  b.setInsertionPointAfterValue(root);
  Value view = wholeOf(b, root, type).build(b, type);
  for (OpOperand *use : users)
    if (!isa<SizeOp, StrideOp, OffsetOp, AddressOfOp, ViewOp>(use->getOwner()))
      use->set(view);
}

LogicalResult resolveViews(Block &kernelBody) {
  if (failed(stopCarryingMemrefs(kernelBody.getParentOp())))
    return failure();
  for (BlockArgument argument : kernelBody.getArguments())
    if (isa<MemRefType>(argument.getType()))
      wrap(argument);

  WalkResult walk = kernelBody.walk<WalkOrder::PreOrder>([](Operation *op) {
    bool viewsMemref = op->getNumOperands() && op->getOperand(0).getDefiningOp<ViewOp>();
    if (SmallVector<Value> results = viewsMemref ? resolve(op) : SmallVector<Value>();
        !results.empty()) {
      op->replaceAllUsesWith(results);
      op->erase();
      return WalkResult::skip();
    }
    if (isa<MemoryOp>(op) ||
        (viewsMemref && op->getName().getStringRef() == "amdgpu.fat_raw_buffer_cast"))
      return wrap(op->getResult(0)), WalkResult::advance();
    if (isa<ViewOp>(op) || llvm::none_of(op->getResultTypes(), llvm::IsaPred<MemRefType>))
      return WalkResult::advance();
    return WalkResult(op->emitError()
                      << op->getName()
                      << " cannot give a memref here; a memref is an argument, or a "
                      << "subview, cast, reshape or transpose of one. Hold temporaries in vectors");
  });
  return failure(walk.wasInterrupted());
}

} // namespace mlir::tile
