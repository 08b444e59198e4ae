// The affine dialect becomes arith, scf, memref and vector. An expression is computed as it stands:
// nothing here asks MLIR to simplify one.
#include "pipeline/analysis/Combining.h"
#include "pipeline/frontend/normalize/Rules.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IntegerSet.h"

namespace mlir::tile {

// Each divisor is positive. A division rounds toward zero, so where that is the wrong way, the
// dividend takes a step toward zero and the quotient one back. Neither step can overflow.

static Value floorQuotient(ArithBuilder &b, Value x, Value divisor) {
  Value step = b.select(b.lt(x, 0), b.index(1), 0);
  return b.sub(b.div(b.add(x, step), divisor), step);
}

static Value ceilQuotient(ArithBuilder &b, Value x, Value divisor) {
  Value step = b.select(b.lt(0, x), b.index(1), 0);
  return b.add(b.div(b.sub(x, step), divisor), step);
}

static Value modulus(ArithBuilder &b, Value x, Value divisor) {
  Value rest = arith::RemSIOp::create(b, x, divisor);
  Value isNegative = b.lt(rest, 0);
  return b.select(isNegative, b.add(rest, divisor), rest);
}

/// The value of `expr`. The first `dims` of `operands` are its dimensions, and the rest its
/// symbols.
static Value evaluate(ArithBuilder &b, AffineExpr expr, unsigned dims, ValueRange operands) {
  if (auto number = dyn_cast<AffineConstantExpr>(expr))
    return b.index(number.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return operands[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return operands[dims + symbol.getPosition()];
  Value x = evaluate(b, cast<AffineBinaryOpExpr>(expr).getLHS(), dims, operands);
  Value y = evaluate(b, cast<AffineBinaryOpExpr>(expr).getRHS(), dims, operands);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return b.add(x, y);
  case AffineExprKind::Mul:
    return b.mul(x, y);
  case AffineExprKind::FloorDiv:
    return floorQuotient(b, x, y);
  case AffineExprKind::CeilDiv:
    return ceilQuotient(b, x, y);
  default:
    return modulus(b, x, y);
  }
}

static SmallVector<Value> evaluate(ArithBuilder &b, AffineMap map, ValueRange operands) {
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr expr) {
    return evaluate(b, expr, map.getNumDims(), operands);
  });
}

static Value leastOf(ArithBuilder &b, AffineMap map, ValueRange operands) {
  SmallVector<Value> values = evaluate(b, map, operands);
  return llvm::accumulate(llvm::drop_begin(values), values[0],
                          [&](Value x, Value y) { return b.min(x, y); });
}

static Value greatestOf(ArithBuilder &b, AffineMap map, ValueRange operands) {
  SmallVector<Value> values = evaluate(b, map, operands);
  return llvm::accumulate(llvm::drop_begin(values), values[0],
                          [&](Value x, Value y) { return b.max(x, y); });
}

static Value affineApply(affine::AffineApplyOp op, ArithBuilder &b) {
  return evaluate(b, op.getMap(), op.getOperands())[0];
}

static Value affineMin(affine::AffineMinOp op, ArithBuilder &b) {
  return leastOf(b, op.getMap(), op.getOperands());
}

static Value affineMax(affine::AffineMaxOp op, ArithBuilder &b) {
  return greatestOf(b, op.getMap(), op.getOperands());
}

/// The sizes of all dimensions but the first, which is no more than a promise.
static SmallVector<Value> innerSizes(ArithBuilder &b, auto op) {
  SmallVector<OpFoldResult> basis = op.getMixedBasis();
  return getValueOrCreateConstantIndexOp(b, b.getLoc(),
                                         ArrayRef(basis).drop_front(op.hasOuterBound()));
}

static SmallVector<Value> delinearizeIndex(affine::AffineDelinearizeIndexOp op, ArithBuilder &b) {
  SmallVector<Value> indices{op.getLinearIndex()}, sizes = innerSizes(b, op);
  for (Value size : llvm::reverse(sizes)) {
    indices.insert(indices.begin() + 1, modulus(b, indices[0], size));
    indices[0] = floorQuotient(b, indices[0], size);
  }
  return indices;
}

static Value linearizeIndex(affine::AffineLinearizeIndexOp op, ArithBuilder &b) {
  if (op.getMultiIndex().empty())
    return b.index(0);
  Value sum = op.getMultiIndex().front();
  for (auto [size, index] : llvm::zip(innerSizes(b, op), op.getMultiIndex().drop_front()))
    sum = b.add(b.mul(sum, size), index);
  return sum;
}

static SmallVector<Value> indicesOf(ArithBuilder &b, auto access) {
  return evaluate(b, access.getAffineMap(), access.getMapOperands());
}

static Value affineLoad(affine::AffineLoadOp op, ArithBuilder &b) {
  return memref::LoadOp::create(b, op.getMemRef(), indicesOf(b, op));
}

static void affineStore(affine::AffineStoreOp op, ArithBuilder &b) {
  memref::StoreOp::create(b, op.getValueToStore(), op.getMemRef(), indicesOf(b, op));
}

static Value affineVectorLoad(affine::AffineVectorLoadOp op, ArithBuilder &b) {
  return vector::LoadOp::create(b, op.getVectorType(), op.getMemRef(), indicesOf(b, op));
}

static void affineVectorStore(affine::AffineVectorStoreOp op, ArithBuilder &b) {
  vector::StoreOp::create(b, op.getValueToStore(), op.getMemRef(), indicesOf(b, op));
}

static void affinePrefetch(affine::AffinePrefetchOp, ArithBuilder &) {}

/// Moves the body of an affine op into the empty region of an scf op.
static void moveBody(Region &from, Region &to, PatternRewriter &rewriter) {
  if (from.empty())
    return;
  Operation *yield = from.front().getTerminator();
  rewriter.setInsertionPoint(yield);
  rewriter.replaceOpWithNewOp<scf::YieldOp>(yield, yield->getOperands());
  rewriter.inlineRegionBefore(from, to, to.end());
}

static LogicalResult affineFor(affine::AffineForOp op, PatternRewriter &rewriter) {
  ArithBuilder b(op.getLoc(), rewriter);
  Value low = greatestOf(b, op.getLowerBoundMap(), op.getLowerBoundOperands());
  Value high = leastOf(b, op.getUpperBoundMap(), op.getUpperBoundOperands());
  auto loop = scf::ForOp::create(b, low, high, b.index(op.getStepAsInt()), op.getInits());
  rewriter.eraseBlock(loop.getBody());
  moveBody(op.getRegion(), loop.getRegion(), rewriter);
  rewriter.replaceOp(op, loop);
  return success();
}

static LogicalResult affineIf(affine::AffineIfOp op, PatternRewriter &rewriter) {
  ArithBuilder b(op.getLoc(), rewriter);
  IntegerSet set = op.getIntegerSet();
  Value holds = b.boolean(true);
  for (auto [constraint, isEquality] : llvm::zip(set.getConstraints(), set.getEqFlags())) {
    Value x = evaluate(b, constraint, set.getNumDims(), op.getOperands());
    holds = b.both(holds, isEquality ? b.eq(x, 0) : b.le(0, x));
  }
  auto branch = scf::IfOp::create(b, op.getResultTypes(), holds, false, false);
  for (auto [from, to] : llvm::zip(op->getRegions(), branch->getRegions()))
    moveBody(from, to, rewriter);
  rewriter.replaceOp(op, branch);
  return success();
}

/// The loops run in order, so "assign" keeps what the last iteration yields.
static LogicalResult affineParallel(affine::AffineParallelOp op, PatternRewriter &rewriter) {
  using Kind = arith::AtomicRMWKind;
  ArithBuilder b(op.getLoc(), rewriter);
  SmallVector<Value> lows, highs, steps, identities;
  for (auto [dim, step] : llvm::enumerate(op.getSteps())) {
    lows.push_back(greatestOf(b, op.getLowerBoundMap(dim), op.getLowerBoundsOperands()));
    highs.push_back(leastOf(b, op.getUpperBoundMap(dim), op.getUpperBoundsOperands()));
    steps.push_back(b.index(step));
  }
  auto kinds = llvm::to_vector(op.getReductions().getAsValueRange<arith::AtomicRMWKindAttr>());
  Value hasTrips = b.boolean(true);
  for (auto [low, high] : llvm::zip(lows, highs))
    hasTrips = b.both(hasTrips, b.lt(low, high));
  for (auto [kind, type] : llvm::zip(kinds, op.getResultTypes())) {
    Value zero = b.constant(type, 0);
    Value start = kind == Kind::assign ? zero : identityOf(b, combiningKindOf(kind), type);
    // Only -0 leaves every float as it is, but the sum of no floats is +0.
    identities.push_back(kind == Kind::addf ? b.select(hasTrips, start, zero) : start);
  }

  auto fill = [&](OpBuilder &builder, Location loc, ValueRange variables, ValueRange totals) {
    ArithBuilder nested(loc, builder);
    IRMapping values;
    values.map(op.getIVs(), variables);
    for (Operation &one : op.getBody()->without_terminator())
      nested.clone(one, values);
    scf::ValueVector next;
    for (auto [kind, total, yielded] :
         llvm::zip(kinds, totals, op.getBody()->getTerminator()->getOperands())) {
      Value term = values.lookupOrDefault(yielded);
      next.push_back(kind == Kind::assign ? term
                                          : combine(nested, combiningKindOf(kind), total, term));
    }
    return next;
  };
  rewriter.replaceOp(
      op, scf::buildLoopNest(rewriter, op.getLoc(), lows, highs, steps, identities, fill).results);
  return success();
}

void populateAffineRules(RewritePatternSet &patterns) {
  addRules(patterns, affineApply, affineMin, affineMax, delinearizeIndex, linearizeIndex,
           affineLoad, affineStore, affineVectorLoad, affineVectorStore, affinePrefetch);
  patterns.add(affineFor).add(affineIf).add(affineParallel);
}

} // namespace mlir::tile
