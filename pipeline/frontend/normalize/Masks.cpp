// Takes ops out of `vector.mask`, before any other rule can meet them there.
#include "pipeline/analysis/Combining.h"
#include "pipeline/frontend/normalize/Rules.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::tile {

/// The bounds of a mask that is a box at the origin, or nothing.
static SmallVector<Value> boxOf(ArithBuilder &b, Value mask) {
  if (auto box = mask.getDefiningOp<vector::CreateMaskOp>())
    return box.getOperands();
  if (auto box = mask.getDefiningOp<vector::ConstantMaskOp>())
    return llvm::map_to_vector(box.getMaskDimSizes(), [&](int64_t size) { return b.index(size); });
  return {};
}

/// The dimensions that a transfer spans, in its mask's order: the memref's, and the tile's.
static SmallVector<std::pair<unsigned, unsigned>> spannedBy(AffineMap map) {
  SmallVector<std::pair<unsigned, unsigned>> spanned;
  for (unsigned dim = 0; dim < map.getNumDims(); ++dim)
    if (auto position = map.getResultPosition(getAffineDimExpr(dim, map.getContext())))
      spanned.emplace_back(dim, *position);
  return spanned;
}

/// Whether every element of `mask` is known to be set.
static bool isFull(Value mask) {
  ArrayRef<int64_t> shape = cast<VectorType>(mask.getType()).getShape();
  if (auto box = mask.getDefiningOp<vector::CreateMaskOp>())
    return llvm::equal(box.getOperands(), shape, [](Value bound, int64_t size) {
      return getConstantIntValue(bound).value_or(0) >= size;
    });
  auto box = mask.getDefiningOp<vector::ConstantMaskOp>();
  return box ? box.isAllOnesMask() : matchPattern(mask, m_One());
}

/// The mask of a `vector.mask`, with a bit for each element of its result. A read's mask follows
/// the memref, and lacks the dimensions that the read repeats.
static Value maskOfResult(ArithBuilder &b, vector::MaskOp op) {
  auto read = dyn_cast_if_present<vector::TransferReadOp>(op.getMaskableOp());
  if (!read)
    return op.getMask();
  ArrayRef<int64_t> shape = read.getVectorType().getShape();
  SmallVector<int64_t> positions, sizes;
  for (auto [dim, position] : spannedBy(read.getPermutationMap())) {
    positions.push_back(position);
    sizes.push_back(shape[position]);
  }
  return b.broadcast(b.reshape(op.getMask(), sizes), shape, positions);
}

/// Replaces a `vector.mask` with `results`, and with its passthru value where the mask is clear.
static void replaceMask(vector::MaskOp op, SmallVector<Value> results, PatternRewriter &rewriter) {
  ArithBuilder b(op.getLoc(), rewriter);
  if (op.getPassthru())
    results[0] = b.select(maskOfResult(b, op), results[0], op.getPassthru());
  rewriter.replaceOp(op, results);
}

static LogicalResult emptyMask(vector::MaskOp op, PatternRewriter &rewriter) {
  if (op.getMaskableOp())
    return failure();
  replaceMask(op, op.getMaskBlock()->getTerminator()->getOperands(), rewriter);
  return success();
}

/// An access takes the mask as its own. If it has one already, both must allow an element.
template <typename Op>
static LogicalResult maskedAccess(vector::MaskOp op, PatternRewriter &rewriter) {
  auto access = dyn_cast_if_present<Op>(op.getMaskableOp());
  if (!access)
    return failure();
  ArithBuilder b(op.getLoc(), rewriter);
  Value mask = b.both(op.getMask(), access.getMask());
  auto unmasked = cast<Op>(b.clone(*access));
  unmasked->setLoc(op.getLoc());
  unmasked.getMaskMutable().assign(mask);
  replaceMask(op, unmasked->getResults(), rewriter);
  return success();
}

/// Whether `tile` is a read that pads with zeros outside `box`. Poison padding is zero by now.
static bool isZeroOutside(ArithBuilder &b, Value tile, ArrayRef<Value> box) {
  auto read = tile.getDefiningOp<vector::TransferReadOp>();
  if (!read || !read.getMask())
    return false;
  Value padding = read.getPadding();
  SmallVector<Value> own = boxOf(b, read.getMask());
  auto spanned = spannedBy(read.getPermutationMap());
  return isZero(padding) && own.size() == box.size() && spanned.size() == box.size() &&
         llvm::equal(own, spanned, [&](Value bound, std::pair<unsigned, unsigned> dims) {
           return isEqualConstantIntOrValue(bound, box[dims.second]);
         });
}

/// A box that masks a sum of products masks each operand, and the product stays a product.
static Value maskedContraction(ArithBuilder &b, vector::ContractionOp op, Value mask) {
  SmallVector<Value> box = boxOf(b, mask);
  if (box.empty() || op.getKind() != vector::CombiningKind::ADD || !isTile(op.getResult()))
    return buildExpandedContraction(b, op, mask);
  auto within = [&](unsigned operand, Value inside, Term outside) -> Value {
    SmallVector<Value> bounds = applyPermutationMap<Value>(op.getIndexingMapsArray()[operand], box);
    // A read that goes straight into the product can be copied asynchronously.
    if (operand < 2 && isZeroOutside(b, inside, bounds))
      return inside;
    Type type = ArithBuilder::withElement(inside.getType(), b.getI1Type());
    return b.select(vector::CreateMaskOp::create(b, type, bounds), inside, outside);
  };
  Value lhs = within(0, op.getLhs(), 0), rhs = within(1, op.getRhs(), 0);
  Operation *unmasked = b.clone(*op);
  unmasked->setOperands({lhs, rhs, op.getAcc()});
  return within(2, unmasked->getResult(0), op.getAcc());
}

/// Only arithmetic is still under a `vector.mask` when this runs.
static Value unmask(vector::MaskOp op, ArithBuilder &b) {
  Operation *inner = op.getMaskableOp();
  if (isFull(op.getMask()))
    return b.clone(*inner)->getResult(0);
  auto withIdentity = [&](vector::CombiningKind kind) {
    Value source = inner->getOperand(0);
    Value kept = b.select(op.getMask(), source, identityOf(b, kind, source.getType()));
    Operation *unmasked = b.clone(*inner);
    unmasked->setOperand(0, kept);
    return unmasked->getResult(0);
  };
  if (auto reduction = dyn_cast<vector::ReductionOp>(inner))
    return withIdentity(reduction.getKind());
  if (auto reduction = dyn_cast<vector::MultiDimReductionOp>(inner))
    return withIdentity(reduction.getKind());
  if (auto contraction = dyn_cast<vector::ContractionOp>(inner))
    return maskedContraction(b, contraction, op.getMask());
  if (auto product = dyn_cast<vector::OuterProductOp>(inner))
    return b.select(op.getMask(), b.clone(*inner)->getResult(0),
                    product.getAcc() ? Term(product.getAcc()) : Term(0));
  return {};
}

/// A band, |x| <= y, is two bounds, each of which later passes understand. Even where it wraps, the
/// absolute value is the greater of x and -x.
static Value splitBand(arith::CmpIOp op, ArithBuilder &b) {
  using enum arith::CmpIPredicate;
  auto size = op.getLhs().getDefiningOp<math::AbsIOp>();
  bool isUpper = llvm::is_contained({slt, sle}, op.getPredicate());
  if (!size || !isTile(size) || !(isUpper || llvm::is_contained({sgt, sge}, op.getPredicate())))
    return {};
  auto test = [&](Value x) {
    return arith::CmpIOp::create(b, op.getPredicate(), x, op.getRhs()).getResult();
  };
  Value right = test(size.getOperand()), left = test(b.sub(0, size.getOperand()));
  return isUpper ? b.both(right, left) : b.bitOr(right, left);
}

void populateMaskedAccessRules(RewritePatternSet &patterns) {
  patterns.add(emptyMask)
      .add(maskedAccess<vector::TransferReadOp>)
      .add(maskedAccess<vector::TransferWriteOp>)
      .add(maskedAccess<vector::GatherOp>);
}

void populateMaskRules(RewritePatternSet &patterns) { addRules(patterns, unmask, splitBand); }

} // namespace mlir::tile
