// Ops that move elements about become broadcasts, reshapes and selects where they can, and
// tile.take where they cannot.
#include "pipeline/analysis/Integers.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/ir/Target.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

namespace mlir::tile {

using Sizes = SmallVector<int64_t>;

static Sizes sizesOf(Value tile) { return Sizes(shapeOf(tile).getSizes()); }

static Sizes withLast(Sizes sizes, int64_t last) {
  sizes.push_back(last);
  return sizes;
}

Value buildTake(ArithBuilder &b, Value source, ArrayRef<int64_t> shape, ValueRange coordinates) {
  TileShape from = shapeOf(source);
  Value places = b.constant(VectorType::get(shape, b.getI32Type()), 0);
  for (auto [dim, coordinate] : llvm::enumerate(coordinates))
    places = b.add(places, b.shiftLeft(coordinate, from.shift(dim)));
  return TakeOp::create(b, VectorType::get(shape, getElementTypeOrSelf(source)), source, places);
}

/// Positions or offsets as i32 tiles of `shape`, with zeros up to `count`.
static SmallVector<Value> asTiles(ArithBuilder &b, ArrayRef<OpFoldResult> positions, size_t count,
                                  ArrayRef<int64_t> shape) {
  SmallVector<Value> tiles = getValueOrCreateConstantIndexOp(b, b.getLoc(), positions);
  tiles.resize(count, b.index(0));
  for (Value &tile : tiles)
    tile = b.broadcast(b.convert(tile, b.getI32Type()), shape);
  return tiles;
}

/// The part of `source` of the same rank that starts at `offsets`.
static Value slice(ArithBuilder &b, Value source, ArrayRef<OpFoldResult> offsets,
                   const Sizes &shape) {
  SmallVector<Value> coordinates = asTiles(b, offsets, shape.size(), shape);
  for (auto [dim, coordinate] : llvm::enumerate(coordinates))
    coordinate = b.add(coordinate, b.iota(shape, int64_t(dim)));
  return buildTake(b, source, shape, coordinates);
}

/// `whole`, with `part` in place from `offsets` on. The part's dimensions are the last ones.
static Value overwrite(ArithBuilder &b, Value whole, Value part, ArrayRef<OpFoldResult> offsets) {
  Sizes shape = sizesOf(whole), partShape = isTile(part) ? sizesOf(part) : Sizes();
  size_t leading = shape.size() - partShape.size();
  SmallVector<Value> coordinates = asTiles(b, offsets, shape.size(), shape);
  Value inside = b.broadcast(b.boolean(true), shape);
  bool repeats = true; // Whether a broadcast puts the part in its place.
  bool aligns = true;  // Whether one of the copies that would pave the whole is in its place.
  Sizes once, paving;
  for (auto [dim, coordinate] : llvm::enumerate(coordinates)) {
    int64_t size = dim < leading ? 1 : partShape[dim - leading];
    coordinate = b.sub(b.iota(shape, int64_t(dim)), coordinate);
    if (size != shape[dim])
      inside = b.both(inside, b.ltUnsigned(coordinate, size));
    repeats &= size == 1 || size == shape[dim];
    std::optional<int64_t> start = dim < offsets.size() ? getConstantIntValue(offsets[dim]) : 0;
    aligns &= size == 1 || size == shape[dim] ||
              (llvm::isPowerOf2_64(size) && shape[dim] % size == 0 && start && *start % size == 0);
    once.append({1, size}), paving.append({shape[dim] / size, size});
  }
  Value moved = repeats  ? b.broadcast(part, shape)
                : aligns ? b.reshape(b.broadcast(b.reshape(part, once), paving), shape)
                         : buildTake(b, part, shape, ArrayRef(coordinates).drop_front(leading));
  return b.select(inside, moved, whole);
}

static Value extract(vector::ExtractOp op, ArithBuilder &b) {
  if (!isTile(op.getResult()) && shapeOf(op.getSource()).elements() == 1)
    return {};
  Sizes shape = sizesOf(op.getSource());
  std::fill_n(shape.begin(), op.getNumIndices(), 1);
  Value part = shape == sizesOf(op.getSource())
                   ? Value(op.getSource())
                   : slice(b, op.getSource(), op.getMixedPosition(), shape);
  return isTile(op.getResult()) ? b.reshape(part, sizesOf(op.getResult())) : b.scalarOf(part);
}

static Value extractSlice(vector::ExtractStridedSliceOp op, ArithBuilder &b) {
  return slice(b, op.getSource(), getAsOpFoldResult(op.getOffsets()), sizesOf(op.getResult()));
}

static Value insert(vector::InsertOp op, ArithBuilder &b) {
  return overwrite(b, op.getDest(), op.getValueToStore(), op.getMixedPosition());
}

static Value insertSlice(vector::InsertStridedSliceOp op, ArithBuilder &b) {
  return overwrite(b, op.getDest(), op.getValueToStore(), getAsOpFoldResult(op.getOffsets()));
}

static SmallVector<Value> toElements(vector::ToElementsOp op, ArithBuilder &b) {
  TileShape shape = shapeOf(op.getSource());
  SmallVector<Value> elements;
  for (Bits index = 0; index <= shape.allBits(); ++index)
    if (shape.contains(index))
      elements.push_back(vector::ExtractOp::create(b, op.getSource(), shape.coordinates(index)));
  return elements;
}

static Value shuffle(vector::ShuffleOp op, ArithBuilder &b) {
  Sizes shape = sizesOf(op.getResult());
  auto picks = llvm::map_to_vector(op.getMask(), [](int64_t pick) { return int32_t(pick); });
  Value rows = b.broadcast(arith::ConstantOp::create(b, b.getI32VectorAttr(picks)), shape, 0);
  auto from = [&](Value source, Value row) {
    SmallVector<Value> coordinates{row};
    for (int64_t dim = 1; dim < int64_t(shape.size()); ++dim)
      coordinates.push_back(b.iota(shape, dim));
    return shapeOf(source).rank() ? buildTake(b, source, shape, coordinates)
                                  : b.broadcast(source, shape);
  };
  int64_t count = op.getV1VectorType().getRank() ? op.getV1VectorType().getDimSize(0) : 1;
  Value first = from(op.getV1(), rows), second = from(op.getV2(), b.sub(rows, count));
  return b.select(b.lt(rows, count), first, second);
}

static Value reshape(vector::ShapeCastOp op, ArithBuilder &b) {
  if (sourceIndexOf(op))
    return {};
  Sizes shape = sizesOf(op.getResult());
  Value ordinal = b.constant(op.getType().clone(b.getI32Type()), 0);
  for (auto [dim, size] : llvm::enumerate(shape)) {
    ordinal = b.mul(ordinal, size);
    ordinal = b.add(ordinal, b.iota(shape, int64_t(dim)));
  }
  SmallVector<Value> coordinates;
  for (int64_t size : llvm::reverse(op.getSourceVectorType().getShape())) {
    coordinates.insert(coordinates.begin(), b.remUnsigned(ordinal, size));
    ordinal = b.divUnsigned(ordinal, size);
  }
  return buildTake(b, op.getSource(), shape, coordinates);
}

/// `count` copies of each element, along a new last dimension.
static Value repeated(ArithBuilder &b, Value tile, int64_t count) {
  return b.broadcast(b.reshape(tile, withLast(sizesOf(tile), 1)), withLast(sizesOf(tile), count));
}

static Value lastCoordinate(ArithBuilder &b, Value tile) {
  return b.iota(sizesOf(tile), shapeOf(tile).rank() - 1);
}

static Value interleave(vector::InterleaveOp op, ArithBuilder &b) {
  Value even = repeated(b, op.getLhs(), 2), odd = repeated(b, op.getRhs(), 2);
  return b.reshape(b.select(b.eq(lastCoordinate(b, even), 0), even, odd), sizesOf(op.getResult()));
}

static SmallVector<Value> deinterleave(vector::DeinterleaveOp op, ArithBuilder &b) {
  Sizes shape = sizesOf(op.getRes1());
  Value pairs = b.reshape(op.getSource(), withLast(shape, 2));
  auto half = [&](int64_t which) {
    Sizes zeros(shape.size(), 0), ones(shape.size() + 1, 1);
    return b.reshape(vector::ExtractStridedSliceOp::create(b, pairs, withLast(zeros, which),
                                                           withLast(shape, 1), ones),
                     shape);
  };
  return {half(0), half(1)};
}

/// The first of the narrow elements lies in the low bits of the wide one.
static Value bitcast(vector::BitCastOp op, ArithBuilder &b) {
  Type source = op.getSourceVectorType().getElementType(), result = op.getType().getElementType();
  IntegerType from = b.getIntegerType(bitWidthOf(source)),
              to = b.getIntegerType(bitWidthOf(result));
  if (from == to && !source.isIndex() && !result.isIndex())
    return b.bitcast(op.getSource(), result);
  Value bits = source.isIndex() ? b.convert(op.getSource(), from) : b.bitcast(op.getSource(), from);
  auto distances = [&](Value wide, IntegerType narrow) {
    return b.convertUnsigned(b.mul(lastCoordinate(b, wide), narrow.getWidth()),
                             getElementTypeOrSelf(wide));
  };
  Sizes shape = sizesOf(op.getResult());
  if (from.getWidth() > to.getWidth()) {
    bits = repeated(b, bits, from.getWidth() / to.getWidth());
    bits = b.reshape(b.convert(b.shiftRightUnsigned(bits, distances(bits, to)), to), shape);
  } else if (from.getWidth() < to.getWidth()) {
    bits = b.convertUnsigned(b.reshape(bits, withLast(shape, to.getWidth() / from.getWidth())), to);
    bits = buildReduction(b, vector::CombiningKind::OR, b.shiftLeft(bits, distances(bits, from)),
                          int64_t(shape.size()));
  }
  return result.isIndex() ? b.convert(bits, result) : b.bitcast(bits, result);
}

/// Pairs of f4 wait for the rules of products, which may take them as they are.
static Value bitcastUnlessPacked(vector::BitCastOp op, ArithBuilder &b) {
  auto isPacked = [](const MatrixInstruction &one) { return one.isPacked; };
  bool waits = packedBytesOf(op) && llvm::any_of(targetOf(op)->chip.matrixInstructions, isPacked);
  return waits ? Value() : bitcast(op, b);
}

Value packedBytesOf(Value floats) {
  auto op = floats.getDefiningOp<vector::BitCastOp>();
  VectorType bytes = op ? op.getSourceVectorType() : nullptr;
  bool isPacked = bytes && bytes.getElementType().isInteger(8) && bytes.getRank() == 2 &&
                  !llvm::is_contained(bytes.getShape(), 1) &&
                  isa<Float4E2M1FNType>(getElementTypeOrSelf(floats));
  return isPacked ? op.getSource() : Value();
}

static Value box(ArithBuilder &b, VectorType type, ValueRange bounds) {
  ArrayRef<int64_t> shape = type.getShape();
  if (shape.empty())
    return b.broadcast(b.lt(0, bounds[0]), shape);
  Value mask = b.constant(type, 1);
  for (auto [dim, size] : llvm::enumerate(shape)) {
    Value bound = b.broadcast(b.convert(b.clamp(bounds[dim], 0, size), b.getI32Type()), size);
    if (!matchPattern(b.le(size, bounds[dim]), m_One()))
      mask = b.both(mask, b.broadcast(b.lt(b.iota(size, 0), bound), shape, int64_t(dim)));
  }
  return mask;
}

static Value createMask(vector::CreateMaskOp op, ArithBuilder &b) {
  return box(b, op.getType(), op.getOperands());
}

static Value constantMask(vector::ConstantMaskOp op, ArithBuilder &b) {
  return box(b, op.getType(), llvm::map_to_vector(op.getMaskDimSizes(), [&](int64_t size) {
               return b.index(size);
             }));
}

/// A take whose places are known, and regular enough, needs no memory.
static Value regularTake(TakeOp op, ArithBuilder &b) {
  IntegerAnalysis analysis;
  Affine places = analysis.affine(op.getPlaces());
  TileShape from = shapeOf(op.getSource()), to = shapeOf(op);
  if (places.unknown || !places.terms.empty() || uint64_t(places.constant) > from.allBits() ||
      llvm::any_of(analysis.narrowValues(), [](Value x) { return storageBytes(x.getType()) < 4; }))
    return {};
  auto follows = [&](const LinearMap &map) {
    return llvm::all_of(splitBits(to.allBits()),
                        [&](Bits bit) { return places.weight(bit) == map(bit); });
  };
  if (!places.constant && keepsPadding(from, to) && follows(LinearMap::identity(to.indexBits())))
    return b.reshape(op.getSource(), to.getSizes());
  if (from.rank() != to.rank())
    return {};
  Sizes start = from.coordinates(places.constant);
  for (auto [first, size, end] : llvm::zip(start, to.getSizes(), from.getSizes()))
    if (first + size > end || first % llvm::PowerOf2Ceil(size))
      return {};
  return follows(to.mapTo(from)) ? SliceOp::create(b, op.getType(), op.getSource(), start)
                                 : Value();
}

void populateMovementRules(RewritePatternSet &patterns) {
  addRules(patterns, extract, extractSlice, insert, insertSlice, toElements, shuffle, reshape,
           interleave, deinterleave, bitcastUnlessPacked, createMask, constantMask, regularTake);
}

void populateUnpackingRules(RewritePatternSet &patterns) { addRules(patterns, bitcast); }

} // namespace mlir::tile
