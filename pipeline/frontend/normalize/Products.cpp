// Contractions become tile.mma where they are products of matrices, and reductions elsewhere.
#include "pipeline/analysis/Combining.h"
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Target.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::tile {

using Dims = SmallVector<int64_t>;

static Dims dimsOf(AffineMap map) {
  return llvm::map_to_vector(map.getResults(), [](AffineExpr dim) -> int64_t {
    return cast<AffineDimExpr>(dim).getPosition();
  });
}

static Dims positionsIn(const Dims &dims, ArrayRef<int64_t> wanted) {
  return llvm::map_to_vector(wanted,
                             [&](int64_t dim) { return llvm::find(dims, dim) - dims.begin(); });
}

/// A type that holds the operands and the accumulator, so that only the result is narrowed.
static Type workingTypeOf(vector::ContractionOp op) {
  Type operands = op.getLhsType().getElementType(), sum = getElementTypeOrSelf(op.getAcc());
  Type wider = bitWidthOf(operands) > bitWidthOf(sum) ? operands : sum;
  return isa<FloatType>(wider) && bitWidthOf(wider) < 32 ? Float32Type::get(op.getContext())
                                                         : wider;
}

Value buildExpandedContraction(ArithBuilder &b, vector::ContractionOp op, Value mask) {
  Dims bounds;
  op.getIterationBounds(bounds);
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();

  // The result's dimensions come first, in its order.
  Dims order = dimsOf(maps[2]), reduced;
  for (int64_t dim = 0; dim < int64_t(bounds.size()); ++dim)
    if (!llvm::is_contained(order, dim)) {
      reduced.push_back(int64_t(order.size()));
      order.push_back(dim);
    }
  Dims shape = applyPermutation(bounds, order);
  Type working = workingTypeOf(op);
  auto spread = [&](Value operand, AffineMap map) {
    return b.broadcast(b.convert(operand, working), shape, positionsIn(order, dimsOf(map)));
  };
  Value lhs = spread(op.getLhs(), maps[0]);
  Value products = b.mul(lhs, spread(op.getRhs(), maps[1]));
  if (mask) {
    mask = b.transpose(mask, order);
    products = b.select(mask, products, identityOf(b, op.getKind(), products.getType()));
  }
  bool isUnsigned = llvm::is_contained({vector::CombiningKind::MINUI, vector::CombiningKind::MAXUI},
                                       op.getKind());
  Value acc =
      isUnsigned ? b.convertUnsigned(op.getAcc(), working) : b.convert(op.getAcc(), working);
  return b.convert(buildReduction(b, op.getKind(), products, reduced, acc),
                   getElementTypeOrSelf(op.getAcc()));
}

/// What matrix units accumulate in. A sum of integers has the same low bits in any width.
static Type accumulatorFor(ArithBuilder &b, vector::ContractionOp op) {
  Type element = getElementTypeOrSelf(op.getAcc());
  if (isa<FloatType>(element))
    return workingTypeOf(op);
  return bitWidthOf(element) < 32 ? b.getI32Type() : element;
}

/// Whether a matrix unit would multiply a single row faster than threads do. It saves widening each
/// element of a narrow type, but its operands must leave room to spare in shared memory.
static bool paysForOneRow(ArithBuilder &b, vector::ContractionOp op, int64_t columns,
                          int64_t depth) {
  constexpr int64_t unitColumns = 16, mostBuffers = 4;
  const Chip &chip = targetOf(op)->chip;
  VectorType lhs = op.getLhsType(), rhs = op.getRhsType(), acc = lhs.clone(accumulatorFor(b, op));
  int64_t bytes = std::max(lhs.getNumElements(), rhs.getNumElements()) * storageBytes(lhs);
  return storageBytes(lhs) < 4 && columns % unitColumns == 0 &&
         mostBuffers * bytes <= chip.sharedBytes &&
         llvm::any_of(
             chip.matrixInstructions,
             [&](const MatrixInstruction &one) { return one.takes(lhs, rhs, acc, depth); });
}

static Value contraction(vector::ContractionOp op, ArithBuilder &b) {
  Dims bounds;
  op.getIterationBounds(bounds);
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  Dims left = dimsOf(maps[0]), right = dimsOf(maps[1]), result = dimsOf(maps[2]);
  auto among = [](const Dims &dims, const Dims &in, const Dims &notIn) {
    return llvm::filter_to_vector(dims, [&](int64_t dim) {
      return llvm::is_contained(in, dim) && !llvm::is_contained(notIn, dim);
    });
  };
  Value first = op.getLhs(), second = op.getRhs();
  Dims m = among(result, left, right), n = among(result, right, left);
  // The operand that has the result's rows goes on the left, so that no accumulator is transposed.
  if (!m.empty() && !n.empty() && positionsIn(result, n.back()) < positionsIn(result, m.front())) {
    std::swap(first, second);
    std::swap(left, right);
    std::swap(m, n);
  }
  Dims k = among(left, right, result), batch = among(among(result, left, {}), right, {});
  auto extent = [&](const Dims &dims) {
    int64_t product = 1;
    for (int64_t dim : dims)
      product *= bounds[dim];
    return product;
  };
  // With one row or one column, no element is used twice, so there is nothing to share.
  bool sharesOperands = extent(m) > 1 && extent(n) > 1;
  bool suitsMatrixUnit = !m.empty() && extent(m) == 1 && paysForOneRow(b, op, extent(n), extent(k));
  if (isThreadKernel(op) || op.getKind() != vector::CombiningKind::ADD ||
      !(sharesOperands || suitsMatrixUnit) ||
      batch.size() + m.size() + n.size() + k.size() != bounds.size())
    return buildExpandedContraction(b, op, {});

  auto orderOf = [&](const Dims &rows, const Dims &columns) {
    return llvm::to_vector(llvm::concat<const int64_t>(std::as_const(batch), rows, columns));
  };
  auto asMatrix = [&](Value tile, const Dims &dims, const Dims &rows, const Dims &columns) {
    Dims shape{extent(rows), extent(columns)};
    if (extent(batch) > 1)
      shape.insert(shape.begin(), extent(batch));
    return b.reshape(b.transpose(tile, positionsIn(dims, orderOf(rows, columns))), shape);
  };
  Type element = getElementTypeOrSelf(op.getAcc());
  Value lhs = asMatrix(first, left, m, k), rhs = asMatrix(second, right, k, n);
  Value acc = b.convert(asMatrix(op.getAcc(), result, m, n), accumulatorFor(b, op));
  Value sum = b.convert(MmaOp::create(b, acc.getType(), lhs, rhs, acc, ValueRange(), StringAttr()),
                        element);

  Dims order = orderOf(m, n);
  sum = b.reshape(sum, llvm::map_to_vector(order, [&](int64_t dim) { return bounds[dim]; }));
  return b.transpose(sum, positionsIn(order, result));
}

static Value outerProduct(vector::OuterProductOp op, ArithBuilder &b) {
  ArrayRef<int64_t> shape = op.getResultVectorType().getShape();
  Value lhs = b.broadcast(op.getLhs(), shape, 0);
  Value rhs = b.broadcast(op.getRhs(), shape);
  if (!op.getAcc())
    return b.mul(lhs, rhs);
  // The op's documentation promises a fused multiply-add.
  if (op.getKind() == vector::CombiningKind::ADD && isa<FloatType>(getElementTypeOrSelf(lhs)))
    return math::FmaOp::create(b, lhs, rhs, op.getAcc());
  return combine(b, op.getKind(), b.mul(lhs, rhs), op.getAcc());
}

static Value fusedMultiplyAdd(vector::FMAOp op, ArithBuilder &b) {
  return math::FmaOp::create(b, op.getLhs(), op.getRhs(), op.getAcc());
}

void populateProductRules(RewritePatternSet &patterns) {
  addRules(patterns, contraction, outerProduct, fusedMultiplyAdd);
}

} // namespace mlir::tile
