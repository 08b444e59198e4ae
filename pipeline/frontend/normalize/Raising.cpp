// Finds the contraction in a sum of products, and takes into it what was done to its operands, so
// that a matrix instruction gets them as they were read.
#include "pipeline/frontend/normalize/Rules.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::tile {

Value buildSumOfProducts(ArithBuilder &b, vector::MultiDimReductionOp sum, Value lhs, Value rhs,
                         ArrayRef<unsigned> lhsDims, ArrayRef<unsigned> rhsDims) {
  SmallVector<unsigned> kept;
  SmallVector<Attribute> iterators;
  for (auto [dim, isReduced] : llvm::enumerate(sum.getReductionMask())) {
    if (!isReduced)
      kept.push_back(dim);
    iterators.push_back(b.getAttr<vector::IteratorTypeAttr>(
        isReduced ? vector::IteratorType::reduction : vector::IteratorType::parallel));
  }
  AffineMap all = b.getMultiDimIdentityMap(iterators.size());
  return vector::ContractionOp::create(
      b, lhs, rhs, sum.getAcc(),
      b.getAffineMapArrayAttr(
          {all.getSubMap(lhsDims), all.getSubMap(rhsDims), all.getSubMap(kept)}),
      b.getArrayAttr(iterators));
}

Operation *productIn(vector::MultiDimReductionOp op) {
  Operation *product = op.getSource().getDefiningOp();
  bool isSum = op.getKind() == vector::CombiningKind::ADD && !op.getReductionDims().empty();
  return isSum && isa_and_present<arith::MulFOp, arith::MulIOp>(product) ? product : nullptr;
}

std::pair<Value, Value> beforeExtension(Value lhs, Value rhs) {
  auto narrow = [](Value x) {
    Operation *op = x.getDefiningOp();
    return isa_and_present<arith::ExtFOp, arith::ExtSIOp>(op) ? op->getOperand(0) : x;
  };
  if (getElementTypeOrSelf(narrow(lhs)) == getElementTypeOrSelf(narrow(rhs)))
    return {narrow(lhs), narrow(rhs)};
  return {lhs, rhs};
}

static Value sumOfProducts(vector::MultiDimReductionOp op, ArithBuilder &b) {
  Operation *product = productIn(op);
  auto all = llvm::to_vector(llvm::seq(shapeOf(op.getSource()).rank()));
  return product
             ? buildSumOfProducts(b, op, product->getOperand(0), product->getOperand(1), all, all)
             : Value();
}

// These change a contraction in place, so it keeps its kind.

/// Whether narrower operands could change the result. Products are made in the wider of their type
/// and the accumulator's, floats in f32 at least, and a sum of integers wraps alike in any width.
static bool needsWideOperands(vector::ContractionOp op) {
  Type operands = op.getLhsType().getElementType(), sum = getElementTypeOrSelf(op.getAcc());
  if (isa<FloatType>(operands))
    return operands.isF64() && !sum.isF64();
  return op.getKind() != vector::CombiningKind::ADD && operands != sum;
}

static LogicalResult absorbExtensions(vector::ContractionOp op, PatternRewriter &rewriter) {
  std::pair<Value, Value> narrow = beforeExtension(op.getLhs(), op.getRhs());
  if (narrow.first == op.getLhs() || needsWideOperands(op))
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op->setOperands(0, 2, {narrow.first, narrow.second}); });
  return success();
}

/// The signs cancel in each product. One sign cannot move to the sum, since -0 + 0 is +0.
static LogicalResult cancelNegations(vector::ContractionOp op, PatternRewriter &rewriter) {
  auto lhs = op.getLhs().getDefiningOp<arith::NegFOp>();
  auto rhs = op.getRhs().getDefiningOp<arith::NegFOp>();
  if (!lhs || !rhs)
    return failure();
  rewriter.modifyOpInPlace(op,
                           [&] { op->setOperands(0, 2, {lhs.getOperand(), rhs.getOperand()}); });
  return success();
}

/// Whether `op` only repeats a tile along iterators that the other operand and the result have.
static bool onlyRepeats(vector::BroadcastOp op, AffineMap own, AffineMap other, AffineMap result) {
  auto source = dyn_cast<VectorType>(op.getSourceType());
  if (!source || !source.getRank() ||
      source.getShape() != op.getType().getShape().take_back(source.getRank()))
    return false;
  return llvm::all_of(own.getResults().drop_back(source.getRank()), [&](AffineExpr iterator) {
    return other.getResultPosition(iterator) && result.getResultPosition(iterator);
  });
}

/// An operand's indexing map can say what a transpose or a broadcast does.
static LogicalResult absorbRearrangement(vector::ContractionOp op, PatternRewriter &rewriter) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (unsigned side : {0, 1}) {
    Operation *made = op->getOperand(side).getDefiningOp();
    if (auto transpose = dyn_cast_if_present<vector::TransposeOp>(made))
      maps[side] = maps[side].getSubMap(
          llvm::to_vector_of<unsigned>(invertPermutationVector(transpose.getPermutation())));
    else if (auto broadcast = dyn_cast_if_present<vector::BroadcastOp>(made);
             broadcast && onlyRepeats(broadcast, maps[side], maps[1 - side], maps[2]))
      maps[side] = maps[side].getMinorSubMap(shapeOf(broadcast.getSource()).rank());
    else
      continue;
    rewriter.modifyOpInPlace(op, [&] {
      op->setOperand(side, made->getOperand(0));
      op.setIndexingMapsAttr(rewriter.getAffineMapArrayAttr(maps));
    });
    return success();
  }
  return failure();
}

void populateRaisingRules(RewritePatternSet &patterns) {
  addRule(patterns, sumOfProducts);
  patterns.add(absorbExtensions).add(cancelNegations).add(absorbRearrangement);
}

} // namespace mlir::tile
