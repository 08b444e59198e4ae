// Upstream's vectorizer writes a matmul as two reads that each repeat a matrix to fill m x n x k,
// their product, and a sum along k. This raises that to a contraction of the two matrices.
#include "pipeline/normalize/Rules.h"

namespace mlir::tile {

/// The dimensions of `tile`, less those along which a read only repeats it.
static SmallVector<unsigned> ownDims(Value tile) {
  auto read = tile.getDefiningOp<vector::TransferReadOp>();
  return llvm::filter_to_vector(llvm::seq(shapeOf(tile).rank()),
                                [&](unsigned dim) { return !read || !read.isBroadcastDim(dim); });
}

/// `tile` with only its own dimensions. A mask has none of the others, so it stays as it is.
static Value withoutRepeats(ArithBuilder &b, Value tile) {
  auto read = tile.getDefiningOp<vector::TransferReadOp>();
  if (!read || !read.hasBroadcastDim())
    return tile;
  SmallVector<unsigned> dims = ownDims(tile);
  SmallVector<int64_t> sizes;
  SmallVector<bool> inBounds;
  for (unsigned dim : dims) {
    sizes.push_back(read.getVectorType().getDimSize(dim));
    inBounds.push_back(read.isDimInBounds(dim));
  }
  OpBuilder::InsertionGuard restore(b);
  b.setInsertionPoint(read);
  return vector::TransferReadOp::create(
      b, read.getLoc(), VectorType::get(sizes, read.getPadding().getType()), read.getBase(),
      read.getIndices(), read.getPermutationMap().getSubMap(dims), read.getPadding(),
      read.getMask(), b.getBoolArrayAttr(inBounds));
}

/// What `product` multiplies. If both were extended from one type, a contraction does that itself.
static std::pair<Value, Value> factorsOf(Operation *product) {
  auto narrow = [](Value x) {
    Operation *op = x.getDefiningOp();
    return isa_and_present<arith::ExtFOp, arith::ExtSIOp>(op) ? op->getOperand(0) : x;
  };
  Value lhs = product->getOperand(0), rhs = product->getOperand(1);
  if (narrow(lhs).getType() == narrow(rhs).getType())
    return {narrow(lhs), narrow(rhs)};
  return {lhs, rhs};
}

/// A `vector.mask` around the sum covers the same iterations, so it serves the contraction too.
static Value sumOfProducts(vector::MultiDimReductionOp op, ArithBuilder &b) {
  Operation *product = op.getSource().getDefiningOp();
  if (op.getKind() != vector::CombiningKind::ADD || op.getReductionDims().empty() ||
      !isa_and_present<arith::MulFOp, arith::MulIOp>(product) ||
      op.getSourceVectorType().getElementType().isIndex())
    return {};
  auto [lhs, rhs] = factorsOf(product);
  SmallVector<unsigned> left = ownDims(lhs), right = ownDims(rhs), kept;
  SmallVector<Attribute> iterators;
  for (auto [dim, isReduced] : llvm::enumerate(op.getReductionMask())) {
    if (llvm::count(left, dim) + llvm::count(right, dim) < (isReduced ? 2 : 1))
      return {};
    if (!isReduced)
      kept.push_back(dim);
    iterators.push_back(b.getAttr<vector::IteratorTypeAttr>(
        isReduced ? vector::IteratorType::reduction : vector::IteratorType::parallel));
  }
  if (left.size() == iterators.size() && right.size() == iterators.size())
    return {};
  AffineMap all = b.getMultiDimIdentityMap(iterators.size());
  lhs = withoutRepeats(b, lhs);
  rhs = withoutRepeats(b, rhs);
  return vector::ContractionOp::create(
      b, lhs, rhs, op.getAcc(),
      b.getAffineMapArrayAttr({all.getSubMap(left), all.getSubMap(right), all.getSubMap(kept)}),
      b.getArrayAttr(iterators));
}

void populateRepeatedReadRules(RewritePatternSet &patterns) { addRule(patterns, sumOfProducts); }

} // namespace mlir::tile
