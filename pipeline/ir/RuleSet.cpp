// Every fold that the passes make: those of upstream that are trusted, then tilec's own.
#include "pipeline/ir/RuleSet.h"

#include "pipeline/ir/FloatFormat.h"
#include "pipeline/ir/Rule.h"
#include "pipeline/ir/Simt.h"
#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {

/// Whether the op's own folder may run. test/language/elementwise.py and edges.py hold each to the
/// op's documentation. ArithBuilder folds as it builds, so it makes only these ops.
///
/// Among those left out: vector.extract_strided_slice misses an insertion that starts inside the
/// slice, vector.multi_reduction drops its accumulator, memref.dim takes the wrong dimension of a
/// subview, affine.delinearize_index divides by zero, and math.atan2 makes a NaN of two zeros.
static bool hasTrustedFolder(Operation *op) {
  using namespace arith;
  using namespace math;
  using namespace vector;
  if (op->hasTrait<OpTrait::Elementwise>() && !isa<SelectOp, arith::BitcastOp>(op) &&
      !isFoldable(op->getResult(0).getType()))
    return false;
  // `expand-math` takes a conversion between narrow floats through f32, which this one would undo.
  if (auto extension = isa<TruncFOp>(op) ? op->getOperand(0).getDefiningOp<ExtFOp>() : nullptr;
      extension && bitWidthOf(op->getResult(0).getType()) <
                       std::min(16U, bitWidthOf(extension.getIn().getType())))
    return false;
  return isa<AddIOp, SubIOp, MulIOp, DivSIOp, DivUIOp, CeilDivSIOp, CeilDivUIOp, FloorDivSIOp,
             RemSIOp, RemUIOp, AndIOp, OrIOp, XOrIOp, ShLIOp, ShRSIOp, ShRUIOp, MinSIOp, MaxSIOp,
             MinUIOp, MaxUIOp, AddUIExtendedOp, MulSIExtendedOp, MulUIExtendedOp>(op) ||
         isa<CmpIOp, CmpFOp, SelectOp, AddFOp, SubFOp, MulFOp, DivFOp, RemFOp, NegFOp, MinimumFOp,
             MaximumFOp, MinNumFOp, MaxNumFOp>(op) ||
         isa<ExtSIOp, ExtUIOp, TruncIOp, IndexCastOp, IndexCastUIOp, ExtFOp, TruncFOp, SIToFPOp,
             UIToFPOp, FPToSIOp, FPToUIOp, arith::BitcastOp>(op) ||
         isa<AbsIOp, CountLeadingZerosOp, CountTrailingZerosOp, CtPopOp, IPowIOp, AbsFOp,
             CopySignOp, CeilOp, FloorOp, TruncOp, RoundOp, RoundEvenOp, SqrtOp, ExpOp, Exp2Op,
             LogOp, Log2Op, Log10Op, PowFOp>(op) ||
         isa<BroadcastOp, ShapeCastOp, TransposeOp, FromElementsOp, scf::IfOp,
             UnrealizedConversionCastOp, simt::PackOp, simt::UnpackOp>(op);
}

namespace {
struct TrustedFold : RewritePattern {
  /// An op is folded before any rule sees it.
  explicit TrustedFold(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/10, context) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    SmallVector<Value> results;
    if (!hasTrustedFolder(op) || failed(rewriter.tryFold(op, results)))
      return failure();
    if (results.empty())
      rewriter.modifyOpInPlace(op, [] {}); // The folder has changed it.
    else
      rewriter.replaceOp(op, results);
    return success();
  }
};
} // namespace

static Value transposeOnce(vector::TransposeOp op, ArithBuilder &b) {
  auto inner = op.getVector().getDefiningOp<vector::TransposeOp>();
  return inner ? b.transpose(inner.getVector(),
                             applyPermutation(inner.getPermutation(), op.getPermutation()))
               : Value();
}

using Position = SmallVector<int64_t>;

/// The position of a vector.extract or vector.insert in `tile`, if it is constant and inside.
static std::optional<Position> positionIn(Value tile, ArrayRef<OpFoldResult> mixed) {
  std::optional<Position> position = getConstantIntValues(mixed);
  for (auto [index, size] : llvm::zip(position.value_or(Position()), shapeOf(tile).getSizes()))
    if (index < 0 || index >= size)
      return std::nullopt;
  return position;
}

/// Takes a part from the last insertion that covers it, or from the tile before those that miss it.
static Value extractInserted(vector::ExtractOp op, ArithBuilder &b) {
  Value tile = op.getSource();
  std::optional<Position> position = positionIn(tile, op.getMixedPosition());
  while (auto insertion = position ? tile.getDefiningOp<vector::InsertOp>() : nullptr) {
    std::optional<Position> start = positionIn(tile, insertion.getMixedPosition());
    if (!start)
      break;
    auto [inStart, rest] = llvm::mismatch(*start, *position);
    if (inStart == start->end()) {
      Value part = insertion.getValueToStore();
      return part.getType() == op.getType()
                 ? part
                 : vector::ExtractOp::create(b, part, Position(rest, position->end()));
    }
    if (rest == position->end()) // The insertion lies within the part.
      break;
    tile = insertion.getDest();
  }
  return tile == op.getSource() ? Value() : vector::ExtractOp::create(b, tile, *position);
}

/// Takes an element from where it came from: a constant, a scalar, or a tile that was rearranged.
static Value extractElement(vector::ExtractOp op, ArithBuilder &b) {
  Operation *source = op.getSource().getDefiningOp();
  if (!source || isTile(op.getResult()))
    return {};
  if (isa<vector::BroadcastOp>(source) && !isTile(source->getOperand(0)))
    return source->getOperand(0);
  std::optional<Position> position = positionIn(op.getSource(), op.getMixedPosition());
  if (!position)
    return {};
  int64_t ordinal = linearize(*position, computeStrides(op.getSourceVectorType().getShape()));
  if (DenseElementsAttr values; matchPattern(op.getSource(), m_Constant(&values)))
    return arith::ConstantOp::create(b, values.getValues<TypedAttr>()[ordinal]);
  if (isa<vector::FromElementsOp>(source))
    return source->getOperand(ordinal);
  if (!isa<vector::BroadcastOp, vector::TransposeOp, vector::ShapeCastOp>(source))
    return {};

  Value before = source->getOperand(0);
  ArrayRef<int64_t> shape = cast<VectorType>(before.getType()).getShape();
  Position origin;
  if (auto transpose = dyn_cast<vector::TransposeOp>(source))
    origin = applyPermutation(*position, invertPermutationVector(transpose.getPermutation()));
  else if (isa<vector::ShapeCastOp>(source))
    origin = delinearize(ordinal, computeStrides(shape));
  else
    for (auto [index, size] : llvm::zip(ArrayRef(*position).take_back(shape.size()), shape))
      origin.push_back(size == 1 ? 0 : index);
  return vector::ExtractOp::create(b, before, origin);
}

template <typename Op>
static LogicalResult dropFullMask(Op op, PatternRewriter &rewriter) {
  if (!op.getMask() || !matchPattern(op.getMask(), m_One()))
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op.getMaskMutable().clear(); });
  return success();
}

RuleSet::RuleSet(RewritePatternSet rules) {
  RewritePatternSet all(rules.getContext());
  all.add<TrustedFold>(all.getContext());
  addRules(all, transposeOnce, extractInserted, extractElement);
  all.add(dropFullMask<LoadOp>).add(dropFullMask<StoreOp>).add(dropFullMask<AtomicOp>);
  // Patterns of equal benefit are tried in order.
  for (std::unique_ptr<RewritePattern> &rule : rules.getNativePatterns())
    all.add(std::move(rule));
  patterns = std::move(all);
}

} // namespace mlir::tile
