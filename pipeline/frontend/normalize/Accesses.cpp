// Every way to touch a memref becomes tile.load, tile.store or tile.atomic.
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/ir/Annotations.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::tile {
namespace {
/// The operands that all accesses have.
struct Place {
  Value memref;
  ValueRange indices;
  SmallVector<int64_t> dims = {};
  SmallVector<bool> inBounds = {};
  Value offsets = {}, mask = {};

  Value load(ArithBuilder &b, Value other) const {
    return LoadOp::create(b, other, memref, indices, dims, inBounds, offsets, mask);
  }
  void store(ArithBuilder &b, Value value) const {
    StoreOp::create(b, value, memref, indices, dims, inBounds, offsets, mask);
  }
};

/// Whether constants show that `length` elements along `dim` lie inside the memref.
bool endsInside(VectorTransferOpInterface op, unsigned dim, int64_t length) {
  std::optional<int64_t> start = getConstantIntValue(op.getIndices()[dim]);
  ShapedType type = op.getShapedType();
  return start && !type.isDynamicDim(dim) && *start <= type.getDimSize(dim) - length;
}

/// A transfer's tile, with its dimensions in the memref's order and without those that repeat.
struct Transfer {
  Transfer(ArithBuilder &b, VectorTransferOpInterface op) : place{op.getBase(), op.getIndices()} {
    AffineMap map = op.getPermutationMap();
    for (unsigned dim = 0; dim < map.getNumDims(); ++dim)
      if (auto position = map.getResultPosition(b.getAffineDimExpr(dim))) {
        shape.push_back(op.getVectorType().getDimSize(*position));
        place.dims.push_back(dim);
        place.inBounds.push_back(op.isDimInBounds(*position) || endsInside(op, dim, shape.back()));
        positions.push_back(*position);
      }
    if (op.getMask())
      place.mask = b.reshape(op.getMask(), shape);
  }

  Place place;
  SmallVector<int64_t> shape;
  SmallVector<int64_t> positions; ///< Where each dimension stands in the op's own vector.
};
} // namespace

/// A tile that lies along the memref's last dimensions.
static Place trailing(Value memref, ValueRange indices, VectorType tile, Value mask = {}) {
  auto end = int64_t(indices.size());
  Place place{memref, indices};
  for (int64_t dim = end - tile.getRank(); dim < end; ++dim)
    place.dims.push_back(std::max<int64_t>(dim, -1));
  place.inBounds.assign(tile.getRank(), true);
  place.mask = mask;
  return place;
}

static Place scattered(ArithBuilder &b, Value memref, ValueRange indices, Value offsets,
                       Value mask) {
  unsigned rank = shapeOf(offsets).rank();
  return {memref,
          indices,
          SmallVector<int64_t>(rank, -1),
          SmallVector<bool>(rank, true),
          b.convert(offsets, b.getIndexType()),
          mask};
}

/// In each row, the elements that a mask keeps lie one after another along the last dimension.
static Place compressed(ArithBuilder &b, Value memref, ValueRange indices, Value mask) {
  auto type = cast<VectorType>(mask.getType());
  ArrayRef<int64_t> shape = type.getShape();
  auto before = vector::ScanOp::create(
      b, vector::CombiningKind::ADD, b.convertUnsigned(mask, b.getI32Type()),
      b.broadcast(b.i32(0), shape.drop_back()), type.getRank() - 1, /*inclusive=*/false);
  ValueRange strides = memref.getDefiningOp<ViewOp>().getStrides();
  Place place = trailing(memref, indices, type, mask);
  place.dims.back() = -1;
  place.offsets = b.mul(b.convert(before.getDest(), b.getIndexType()),
                        b.broadcast(strides.empty() ? b.index(1) : strides.back(), shape));
  return place;
}

static Value transferRead(vector::TransferReadOp op, ArithBuilder &b) {
  Transfer transfer(b, op);
  Value tile = transfer.place.load(b, b.broadcast(op.getPadding(), transfer.shape));
  return b.broadcast(tile, op.getVectorType().getShape(), transfer.positions);
}

static void transferWrite(vector::TransferWriteOp op, ArithBuilder &b) {
  Transfer transfer(b, op);
  transfer.place.store(b, b.transpose(op.getVector(), transfer.positions));
}

void passOnNontemporal(bool isNontemporal, Operation *access) {
  if (isNontemporal)
    access->setAttr(attr::cache,
                    CachePolicyAttr::get(access->getContext(), CachePolicy::Streaming));
}

static Value vectorLoad(vector::LoadOp op, ArithBuilder &b) {
  Value tile =
      trailing(op.getBase(), op.getIndices(), op.getType()).load(b, b.constant(op.getType(), 0));
  passOnNontemporal(op.getNontemporal(), tile.getDefiningOp());
  return tile;
}

static void vectorStore(vector::StoreOp op, ArithBuilder &b) {
  trailing(op.getBase(), op.getIndices(), op.getVectorType()).store(b, op.getValueToStore());
  passOnNontemporal(op.getNontemporal(), op->getPrevNode());
}

static Value maskedLoad(vector::MaskedLoadOp op, ArithBuilder &b) {
  return trailing(op.getBase(), op.getIndices(), op.getType(), op.getMask())
      .load(b, op.getPassThru());
}

static void maskedStore(vector::MaskedStoreOp op, ArithBuilder &b) {
  trailing(op.getBase(), op.getIndices(), op.getVectorType(), op.getMask())
      .store(b, op.getValueToStore());
}

static Value gather(vector::GatherOp op, ArithBuilder &b) {
  return scattered(b, op.getBase(), op.getOffsets(), op.getIndices(), op.getMask())
      .load(b, op.getPassThru());
}

static void scatter(vector::ScatterOp op, ArithBuilder &b) {
  scattered(b, op.getBase(), op.getOffsets(), op.getIndices(), op.getMask())
      .store(b, op.getValueToStore());
}

static Value expandLoad(vector::ExpandLoadOp op, ArithBuilder &b) {
  return compressed(b, op.getBase(), op.getIndices(), op.getMask()).load(b, op.getPassThru());
}

static void compressStore(vector::CompressStoreOp op, ArithBuilder &b) {
  compressed(b, op.getBase(), op.getIndices(), op.getMask()).store(b, op.getValueToStore());
}

// A scalar is a tile of rank 0: every thread holds it, and one thread writes it.

static Value scalarLoad(memref::LoadOp op, ArithBuilder &b) {
  Value zero = b.constant(VectorType::get({}, op.getType()), 0);
  Value tile = Place{op.getMemref(), op.getIndices()}.load(b, zero);
  passOnNontemporal(op.getNontemporal(), tile.getDefiningOp());
  return b.scalarOf(tile);
}

static void scalarStore(memref::StoreOp op, ArithBuilder &b) {
  Place{op.getMemref(), op.getIndices()}.store(b, b.broadcast(op.getValue(), {}));
  passOnNontemporal(op.getNontemporal(), op->getPrevNode());
}

static Value scalarAtomic(memref::AtomicRMWOp op, ArithBuilder &b) {
  Value value = b.broadcast(op.getValue(), {});
  return b.scalarOf(AtomicOp::create(b, op.getKind(), value, Value(), op.getMemref(),
                                     op.getIndices(), {}, {}, Value(), Value()));
}

/// A buffer access is a gather or a scatter of runs, whose offsets are promised to be near.
template <typename Op>
static Place inBuffer(ArithBuilder &b, Op op, VectorType tile) {
  ArrayRef<int64_t> shape = tile.getShape();
  auto spread = [&](Value lanes) {
    return b.broadcast(lanes, shape, llvm::to_vector(llvm::seq(tile.getRank() - 1)));
  };
  int64_t bytes = storageBytes(tile);
  auto view = op.getMemref().template getDefiningOp<ViewOp>();
  // Of a uniform offset, which may be of any size, the low bits stay an offset and the rest move
  // the base.
  constexpr int64_t lowBits = (1 << 22) - 1;
  Value first = b.add(view.getOffset(), b.divUnsigned(b.bitAnd(op.getUniform(), ~lowBits), bytes));
  Value uniform = b.broadcast(b.divUnsigned(b.bitAnd(op.getUniform(), lowBits), bytes), shape);
  Value base = ViewOp::create(b, MemRefType::get({}, tile.getElementType()), view.getArgument(),
                              first, ValueRange(), ValueRange());
  Value runs = spread(b.convertUnsigned(b.divUnsigned(op.getLanes(), bytes), b.getIndexType()));
  Value within = b.addExactly(b.convert(b.iota(shape, tile.getRank() - 1), b.getIndexType()),
                              op.getImmediate() / bytes);
  return scattered(b, base, {}, b.addExactly(b.addExactly(runs, uniform), within),
                   op.getMask() ? spread(op.getMask()) : Value());
}

template <typename Op>
static void promiseNear(Op from, Operation *access) {
  access->setAttr(attr::near, UnitAttr::get(from.getContext()));
  if (from.getCache())
    access->setAttr(attr::cache, from.getCacheAttr());
}

static Value bufferLoad(BufferLoadOp op, ArithBuilder &b) {
  Value tile = inBuffer(b, op, op.getType()).load(b, b.constant(op.getType(), 0));
  promiseNear(op, tile.getDefiningOp());
  return tile;
}

static void bufferStore(BufferStoreOp op, ArithBuilder &b) {
  inBuffer(b, op, op.getValue().getType()).store(b, op.getValue());
  promiseNear(op, op->getPrevNode());
}

/// A prefetch is a hint with no meaning.
static void prefetch(memref::PrefetchOp, ArithBuilder &) {}

void populateAccessRules(RewritePatternSet &patterns) {
  addRules(patterns, transferRead, transferWrite, vectorLoad, vectorStore, maskedLoad, maskedStore,
           gather, scatter, expandLoad, compressStore, scalarLoad, scalarStore, scalarAtomic,
           bufferLoad, bufferStore, prefetch);
}

} // namespace mlir::tile
