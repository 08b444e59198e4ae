// Takes ops out of `vector.mask`, before any other rule can meet them there.
#include "pipeline/analysis/Combining.h"
#include "pipeline/normalize/Rules.h"

#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"

namespace mlir::tile {

/// The bounds of a mask that is a box at the origin, or nothing.
static SmallVector<Value> boxOf(ArithBuilder &b, Value mask) {
  if (auto box = mask.getDefiningOp<vector::CreateMaskOp>())
    return box.getOperands();
  if (auto box = mask.getDefiningOp<vector::ConstantMaskOp>())
    return llvm::map_to_vector(box.getMaskDimSizes(), [&](int64_t size) { return b.index(size); });
  return {};
}

/// A box that masks a sum of products masks each operand, and the product stays a product.
static Value maskedContraction(ArithBuilder &b, vector::ContractionOp op, Value mask) {
  SmallVector<Value> box = boxOf(b, mask);
  if (box.empty() || op.getKind() != vector::CombiningKind::ADD || !isTile(op.getResult()))
    return buildExpandedContraction(b, op, mask);
  auto within = [&](unsigned operand, Value inside, Term outside) {
    AffineMap map = op.getIndexingMapsArray()[operand];
    Type type = ArithBuilder::withElement(inside.getType(), b.getI1Type());
    return b.select(vector::CreateMaskOp::create(b, type, applyPermutationMap<Value>(map, box)),
                    inside, outside);
  };
  Value lhs = within(0, op.getLhs(), 0), rhs = within(1, op.getRhs(), 0);
  Operation *unmasked = b.clone(*op);
  unmasked->setOperands({lhs, rhs, op.getAcc()});
  return within(2, unmasked->getResult(0), op.getAcc());
}

static Value unmask(vector::MaskOp op, ArithBuilder &b) {
  Operation *inner = op.getMaskableOp();
  auto withIdentity = [&](vector::CombiningKind kind) {
    Value source = inner->getOperand(0);
    Value kept = b.select(op.getMask(), source, identityOf(b, kind, source.getType()));
    Operation *unmasked = b.clone(*inner);
    unmasked->setOperand(0, kept);
    return unmasked->getResult(0);
  };
  if (auto reduction = dyn_cast_if_present<vector::ReductionOp>(inner))
    return withIdentity(reduction.getKind());
  if (auto reduction = dyn_cast_if_present<vector::MultiDimReductionOp>(inner))
    return withIdentity(reduction.getKind());
  if (auto contraction = dyn_cast_if_present<vector::ContractionOp>(inner))
    return maskedContraction(b, contraction, op.getMask());
  if (auto product = dyn_cast_if_present<vector::OuterProductOp>(inner))
    return b.select(op.getMask(), b.clone(*inner)->getResult(0),
                    product.getAcc() ? Term(product.getAcc()) : Term(0));
  return {};
}

void populateMaskRules(RewritePatternSet &patterns) {
  vector::populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
  addRule(patterns, unmask);
}

} // namespace mlir::tile
