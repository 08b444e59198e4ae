// Matrix products.
#include "pipeline/frontend/triton/Rules.h"

namespace mlir::tile::tt {

static Value contract(ArithBuilder &b, Value left, Value right, Value acc) {
  unsigned batch = shapeOf(acc).rank() - 2, row = batch, column = batch + 1, depth = batch + 2;
  auto mapOf = [&](unsigned first, unsigned second) {
    SmallVector<unsigned> dims(batch, 0);
    dims.append({first, second});
    return AffineMap::getMultiDimMapWithTargets(batch + 3, dims, b.getContext());
  };
  SmallVector<Attribute> iterators(
      depth, b.getAttr<vector::IteratorTypeAttr>(vector::IteratorType::parallel));
  iterators.push_back(b.getAttr<vector::IteratorTypeAttr>(vector::IteratorType::reduction));
  return vector::ContractionOp::create(
      b, left, right, acc,
      b.getAffineMapArrayAttr({mapOf(row, depth), mapOf(depth, column), mapOf(row, column)}),
      b.getArrayAttr(iterators));
}

/// Splits each f32 into `count` narrow floats, and adds up their larger products, the least first.
static Value contractInPieces(ArithBuilder &b, Value left, Value right, Value acc, Type narrow,
                              unsigned count) {
  auto piecesOf = [&](Value x) {
    Values pieces{b.convert(x, narrow)};
    while (pieces.size() < count) {
      // An infinity has no remainder.
      Value rest = b.sub(x, b.convert(pieces.back(), b.getF32Type()));
      x = b.select(b.eq(rest, rest), rest, 0);
      pieces.push_back(b.convert(x, narrow));
    }
    return pieces;
  };
  Values lefts = piecesOf(left), rights = piecesOf(right);
  Value small = b.constant(acc.getType(), 0);
  for (unsigned order = count - 1; order; --order)
    for (unsigned own : llvm::seq_inclusive(0U, order))
      small = contract(b, lefts[own], rights[order - own], small);
  // Nor is its product with another's to be a NaN, or to have the wrong sign.
  Value isFinite = b.eq(b.sub(small, small), 0);
  return contract(b, lefts[0], rights[0],
                  count > 1 ? b.add(acc, b.select(isFinite, small, 0)) : acc);
}

static Values dot(DotOp op, Importer &b) {
  Value left = b[op.getA()], right = b[op.getB()], acc = b[op.getAcc()];
  Type type = op.getA().getType().getElementType(), other = op.getB().getType().getElementType();
  if (type != other && (!type.isFloat(8) || !other.isFloat(8)))
    return b.refuse() << "tt.dot cannot multiply " << type << " by " << other, Values();
  if (type != other)
    return {contract(b, b.convert(left, b.getF16Type()), b.convert(right, b.getF16Type()), acc)};
  if (!type.isF32() || !getElementTypeOrSelf(acc).isF32() || op.getPrecision() == Precision::Ieee)
    return {contract(b, left, right, acc)};
  bool isTf32 = op.getPrecision() == Precision::Tf32 || op.getPrecision() == Precision::ThreeTf32;
  unsigned pieces = op.getPrecision() == Precision::Tf32      ? 1
                    : op.getPrecision() == Precision::SixBf16 ? 3
                                                              : 2;
  return {contractInPieces(b, left, right, acc, isTf32 ? Type(b.getTF32Type()) : b.getBF16Type(),
                           pieces)};
}

static Value withLastTwoSwapped(ArithBuilder &b, Value tile) {
  auto order = llvm::to_vector(llvm::seq<int64_t>(shapeOf(tile).rank()));
  std::swap(order.end()[-2], order.end()[-1]);
  return b.transpose(tile, order);
}

/// Null for the formats of 6 bits.
static Type typeOf(Builder &b, Format format) {
  switch (format) {
  case Format::E4M3:
    return b.getType<Float8E4M3FNType>();
  case Format::E5M2:
    return b.getType<Float8E5M2Type>();
  case Format::E2M1:
    return b.getType<Float4E2M1FNType>();
  case Format::Bf16:
    return b.getBF16Type();
  case Format::F16:
    return b.getF16Type();
  default:
    return {};
  }
}

/// An operand in `wide`, with its scales applied. It and they have k last. Null after an error.
static Value scaledOperand(Importer &b, Value packed, Value scales, Format format, bool packsDepth,
                           Type wide) {
  Type narrow = typeOf(b, format);
  unsigned stored = bitWidthOf(getElementTypeOrSelf(packed));
  if (!narrow || stored != std::max(bitWidthOf(narrow), 8U))
    return b.refuse() << "tt.dot_scaled does not support " << stringifyFormat(format) << " in "
                      << getElementTypeOrSelf(packed),
           Value();
  packed = packsDepth ? packed : withLastTwoSwapped(b, packed);
  auto shape = llvm::to_vector(shapeOf(packed).getSizes());
  shape.back() *= stored / bitWidthOf(narrow);
  Value values = b.createOrFold<vector::BitCastOp>(VectorType::get(shape, narrow), packed);
  values = packsDepth ? values : withLastTwoSwapped(b, values);
  if (!scales)
    return b.convert(bitWidthOf(narrow) == 16 && narrow != wide ? b.convert(values, b.getF32Type())
                                                                : values,
                     wide);

  shape = llvm::to_vector(sizesOf(values.getType()));
  auto groups = llvm::to_vector(shapeOf(scales).getSizes());
  if (ArrayRef(groups).drop_back() != ArrayRef(shape).drop_back() || shape.back() % groups.back() ||
      storageBytes(scales.getType()) != 1)
    return b.refuse() << "these scales do not fit their operand", Value();
  if (getElementTypeOrSelf(scales).isInteger())
    scales = b.bitcast(scales, b.getType<Float8E8M0FNUType>());
  auto dims = llvm::to_vector(llvm::seq<int64_t>(groups.size()));
  groups.push_back(shape.back() / groups.back());
  scales = b.reshape(b.broadcast(scales, groups, dims), shape);
  if (bitWidthOf(narrow) < 16 && isa<Float8E8M0FNUType>(getElementTypeOrSelf(scales)))
    return arith::ScalingExtFOp::create(b, VectorType::get(shape, wide), values, scales, nullptr);
  return b.convert(b.mul(b.convert(values, b.getF32Type()), b.convert(scales, b.getF32Type())),
                   wide);
}

/// Triton defines it by operands of bf16, or of f16 if one is.
static Values scaledDot(ScaledDotOp op, Importer &b) {
  bool hasHalves = op.getAFormat() == Format::F16 || op.getBFormat() == Format::F16;
  Type wide = hasHalves ? b.getF16Type() : b.getBF16Type();
  Value left =
      scaledOperand(b, b[op.getA()], b[op.getAScales()], op.getAFormat(), op.getLhsKPack(), wide);
  Value right = left ? scaledOperand(b, withLastTwoSwapped(b, b[op.getB()]), b[op.getBScales()],
                                     op.getBFormat(), op.getRhsKPack(), wide)
                     : left;
  return right ? Values{contract(b, left, withLastTwoSwapped(b, right), b[op.getAcc()])} : Values();
}

void addProductRules(Rules &rules) { rules.add(dot, scaledDot); }

} // namespace mlir::tile::tt
