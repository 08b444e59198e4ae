// Upstream's vectorizer writes a matmul as two reads that each repeat a matrix to fill m x n x k,
// their product, and a sum along k. This raises that to a contraction of the two matrices.
#include "pipeline/frontend/normalize/Rules.h"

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

/// A `vector.mask` around the sum covers the same iterations, so it serves the contraction too.
static Value sumOfRepeatedReads(vector::MultiDimReductionOp op, ArithBuilder &b) {
  Operation *product = productIn(op);
  if (!product || op.getSourceVectorType().getElementType().isIndex())
    return {};
  auto [lhs, rhs] = beforeExtension(product->getOperand(0), product->getOperand(1));
  SmallVector<unsigned> left = ownDims(lhs), right = ownDims(rhs);
  for (auto [dim, isReduced] : llvm::enumerate(op.getReductionMask()))
    if (llvm::count(left, dim) + llvm::count(right, dim) < (isReduced ? 2 : 1))
      return {};
  if (size_t rank = op.getSourceVectorType().getRank(); left.size() == rank && right.size() == rank)
    return {};
  lhs = withoutRepeats(b, lhs);
  rhs = withoutRepeats(b, rhs);
  return buildSumOfProducts(b, op, lhs, rhs, left, right);
}

void populateRepeatedReadRules(RewritePatternSet &patterns) {
  addRule(patterns, sumOfRepeatedReads);
}

} // namespace mlir::tile
