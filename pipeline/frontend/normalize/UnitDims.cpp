// Moves the reshapes that leave a matrix up towards its read, and out of the loops that carry it,
// until they cancel. A product then sees the same operands however many dimensions the source gave
// them.
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/frontend/normalize/Rules.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::tile {

static SmallVector<int64_t> withoutUnits(ArrayRef<int64_t> shape) {
  return llvm::filter_to_vector(shape, [](int64_t size) { return size != 1; });
}

/// Whether `to` is `from` without its unit dimensions, of which it has some, and has two others.
static bool onlyDropsUnits(VectorType from, VectorType to) {
  return to.getRank() >= 2 && from != to && withoutUnits(from.getShape()) == to.getShape();
}

static Value dropUnitsEarlier(vector::ShapeCastOp op, ArithBuilder &b) {
  Operation *source = op.getSource().getDefiningOp();
  ArrayRef<int64_t> shape = op.getType().getShape();
  if (!source || !onlyDropsUnits(op.getSourceVectorType(), op.getType()))
    return {};
  if (auto broadcast = dyn_cast<vector::BroadcastOp>(source)) {
    Value x = broadcast.getSource();
    return !isTile(x)                                               ? b.broadcast(x, shape)
           : shapeOf(x).elements() == op.getType().getNumElements() ? b.reshape(x, shape)
                                                                    : Value();
  }
  if (!isElementwise(source) || source->getNumResults() != 1 || !source->hasOneUse())
    return {};
  b.setInsertionPoint(source);
  b.setLoc(source->getLoc());
  auto operands = llvm::map_to_vector(source->getOperands(),
                                      [&](Value x) { return isTile(x) ? b.reshape(x, shape) : x; });
  OperationState state(source->getLoc(), source->getName(), operands, op.getType(),
                       source->getAttrs());
  return b.OpBuilder::create(state)->getResult(0);
}

/// A transpose that moves only unit dimensions of a matrix is a reshape.
static Value transposeOfUnits(vector::TransposeOp op, ArithBuilder &b) {
  ArrayRef<int64_t> shape = op.getSourceVectorType().getShape();
  auto moved =
      llvm::filter_to_vector(op.getPermutation(), [&](int64_t x) { return shape[x] != 1; });
  return moved.size() >= 2 && llvm::is_sorted(moved)
             ? b.reshape(op.getVector(), op.getType().getShape())
             : Value();
}

/// Drops and joins dimensions before a transpose, if those that are joined are neighbours there.
static Value reshapeBeforeTranspose(vector::ShapeCastOp op, ArithBuilder &b) {
  auto transpose = op.getSource().getDefiningOp<vector::TransposeOp>();
  ArrayRef<int64_t> wanted = op.getType().getShape();
  if (!transpose || wanted.size() != 2 || transpose.getType().getRank() <= 2 ||
      llvm::is_contained(wanted, 1))
    return {};
  ArrayRef<int64_t> shape = transpose.getSourceVectorType().getShape();
  auto order =
      llvm::filter_to_vector(transpose.getPermutation(), [&](int64_t x) { return shape[x] != 1; });
  // The rows must be the source's last dimensions, and the columns its first.
  auto *columns = llvm::min_element(order);
  int64_t rows = 1;
  for (int64_t dim : llvm::make_range(order.begin(), columns))
    rows *= shape[dim];
  std::rotate(order.begin(), columns, order.end());
  SmallVector<int64_t> turned{wanted[1], wanted[0]};
  if (rows != wanted[0] || !llvm::is_sorted(order) || !keepsPadding(shape, ArrayRef(turned)))
    return {};
  return b.transpose(b.reshape(transpose.getVector(), turned), {1, 0});
}

static LogicalResult carryWithoutUnits(scf::ForOp loop, PatternRewriter &rewriter) {
  for (BlockArgument carried : loop.getRegionIterArgs()) {
    OpOperand *next = loop.getTiedLoopYieldedValue(carried);
    auto reshape = next->get().getDefiningOp<vector::ShapeCastOp>();
    if (!reshape || !onlyDropsUnits(reshape.getType(), reshape.getSourceVectorType()))
      continue;
    VectorType narrow = reshape.getSourceVectorType(), wide = reshape.getType();
    rewriter.modifyOpInPlace(loop, [&] {
      ArithBuilder b(loop.getLoc(), rewriter);
      OpOperand *start = loop.getTiedLoopInit(carried);
      start->set(b.reshape(start->get(), narrow.getShape()));
      next->set(reshape.getSource());
      for (Value value : {Value(carried), Value(loop.getTiedLoopResult(carried))}) {
        value.setType(narrow);
        b.setInsertionPointAfterValue(value);
        Value restored = b.reshape(value, wide.getShape());
        rewriter.replaceAllUsesExcept(value, restored, restored.getDefiningOp());
      }
    });
    return success();
  }
  return failure();
}

/// Extensions that a reshape hid from the contraction, which does them itself.
static LogicalResult absorbLateExtensions(MmaOp op, PatternRewriter &rewriter) {
  auto transposeOf = [](Value x) { return x.getDefiningOp<vector::TransposeOp>(); };
  auto stored = [&](Value x) -> Value { return transposeOf(x) ? transposeOf(x).getVector() : x; };
  auto [lhs, rhs] = beforeExtension(stored(op.getA()), stored(op.getB()));
  if (op.getInstruction() || getElementTypeOrSelf(lhs) == getElementTypeOrSelf(op.getA()))
    return failure();
  ArithBuilder b(op.getLoc(), rewriter);
  auto like = [&](Value narrow, Value x) {
    return transposeOf(x) ? b.transpose(narrow, transposeOf(x).getPermutation()) : narrow;
  };
  rewriter.modifyOpInPlace(
      op, [&] { op->setOperands(0, 2, {like(lhs, op.getA()), like(rhs, op.getB())}); });
  return success();
}

void populateUnitDimRules(RewritePatternSet &patterns) {
  addRules(patterns, dropUnitsEarlier, transposeOfUnits, reshapeBeforeTranspose);
  patterns.add(carryWithoutUnits).add(absorbLateExtensions);
}

} // namespace mlir::tile
