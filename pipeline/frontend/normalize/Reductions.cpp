// Reductions become tile.reduce, and scans a logarithmic number of shifted sums.
#include "pipeline/analysis/Combining.h"
#include "pipeline/frontend/normalize/Rules.h"

namespace mlir::tile {

/// Floats narrower than f32 are combined in f32, and rounded once.
static Value widened(ArithBuilder &b, Value x) {
  auto type = dyn_cast<FloatType>(getElementTypeOrSelf(x));
  return type && type.getWidth() < 32 ? b.convert(x, b.getF32Type()) : x;
}

/// A sum may be fused with the products that only it uses.
static Value fusible(ArithBuilder &b, Value terms) {
  auto product = terms.getDefiningOp<arith::MulFOp>();
  if (!product || terms.hasNUsesOrMore(2))
    return terms;
  return arith::MulFOp::create(b, product.getLoc(), product.getLhs(), product.getRhs(),
                               product.getFastmath() | arith::FastMathFlags::contract);
}

Value buildReduction(ArithBuilder &b, vector::CombiningKind kind, Value source,
                     ArrayRef<int64_t> dims, Value acc) {
  SmallVector<int64_t> kept;
  for (auto [dim, size] : llvm::enumerate(cast<VectorType>(source.getType()).getShape()))
    if (!llvm::is_contained(dims, int64_t(dim)))
      kept.push_back(size);
  Value result = widened(b, source);
  if (kind == vector::CombiningKind::ADD && !dims.empty())
    result = fusible(b, result);
  if (!dims.empty())
    result = ReduceOp::create(b, VectorType::get(kept, getElementTypeOrSelf(result)), kind, result,
                              dims);
  if (acc)
    result = combine(b, kind, b.broadcast(widened(b, acc), kept), result);
  result = b.convert(result, getElementTypeOrSelf(source));
  return acc && !isTile(acc) ? b.scalarOf(result) : result;
}

static Value reduction(vector::ReductionOp op, ArithBuilder &b) {
  auto dims = llvm::to_vector(llvm::seq<int64_t>(op.getSourceVectorType().getRank()));
  Value result = buildReduction(b, op.getKind(), op.getVector(), dims, op.getAcc());
  return op.getAcc() ? result : b.scalarOf(result);
}

static Value multiReduction(vector::MultiDimReductionOp op, ArithBuilder &b) {
  return buildReduction(b, op.getKind(), op.getSource(), op.getReductionDims(), op.getAcc());
}

static SmallVector<Value> scan(vector::ScanOp op, ArithBuilder &b) {
  ArrayRef<int64_t> shape = op.getSourceType().getShape();
  auto axis = int64_t(op.getReductionDim());
  SmallVector<Value> own;
  SmallVector<int64_t> otherDims;
  for (int64_t dim = 0; dim < int64_t(shape.size()); ++dim) {
    own.push_back(b.iota(shape, dim));
    if (dim != axis)
      otherDims.push_back(dim);
  }
  auto earlier = [&](Value tile, int64_t distance) {
    SmallVector<Value> coordinates = own;
    coordinates[axis] = b.sub(own[axis], distance);
    return buildTake(b, tile, shape, coordinates);
  };

  // An exclusive scan is the inclusive one of the initial value followed by the source.
  Value sums = widened(b, op.getSource());
  if (!op.getInclusive()) {
    Value first = b.broadcast(widened(b, op.getInitialValue()), shape, otherDims);
    sums = b.select(b.eq(own[axis], 0), first, earlier(sums, 1));
  }
  for (int64_t distance = 1; distance < shape[axis]; distance *= 2) {
    Value reaches = b.le(distance, own[axis]);
    sums = b.select(reaches, combine(b, op.getKind(), earlier(sums, distance), sums), sums);
  }
  sums = b.convert(sums, op.getSourceType().getElementType());

  SmallVector<int64_t> offsets(shape.size(), 0), sizes(shape), strides(shape.size(), 1);
  offsets[axis] = shape[axis] - 1;
  sizes[axis] = 1;
  Value last = vector::ExtractStridedSliceOp::create(b, sums, offsets, sizes, strides);
  return {sums, b.reshape(last, op.getInitialValueType().getShape())};
}

void populateReductionRules(RewritePatternSet &patterns) {
  addRules(patterns, reduction, multiReduction, scan);
}

} // namespace mlir::tile
