// Reductions and scans, whose regions may combine anything.
//
// One op that the core knows becomes the core's reduction or scan, and the search for an extreme's
// place becomes two reductions. Any other region is applied to whole tiles, a pair of halves at a
// time. The halves come from reductions too, so that their layouts decide whether elements meet in
// a thread, by a shuffle or in shared memory.
#include "pipeline/analysis/Combining.h"
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/frontend/triton/Rules.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::tile::tt {

using vector::CombiningKind;
using Shape = SmallVector<int64_t>;

/// Null unless the region is one commutative op on its two arguments.
static std::optional<CombiningKind> kindOf(Block &body) {
  Operation &op = body.front();
  bool isAlone = body.getNumArguments() == 2 && op.getNextNode() == body.getTerminator() &&
                 body.getTerminator()->getOperand(0).getDefiningOp() == &op &&
                 std::ranges::is_permutation(Values(op.getOperands()), Values(body.getArguments()));
  return isAlone ? combiningKindOf(op.getName()) : std::nullopt;
}

/// Applies a block of scalar ops to tiles of one shape. Both sides of a branch are computed.
static Values applyToTiles(ArithBuilder &b, Block &body, ArrayRef<int64_t> shape,
                           IRMapping &tiles) {
  auto tileOf = [&](Value x) {
    return tiles.contains(x) ? tiles.lookup(x) : b.broadcast(x, shape);
  };
  for (Operation &op : body.without_terminator()) {
    b.setLoc(op.getLoc());
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      Values chosen = applyToTiles(b, *branch.thenBlock(), shape, tiles),
             others = applyToTiles(b, *branch.elseBlock(), shape, tiles);
      for (auto [result, x, y] : llvm::zip(branch.getResults(), chosen, others))
        tiles.map(result, b.select(tileOf(branch.getCondition()), x, y));
    } else if (isa<arith::ConstantOp>(op)) {
      tiles.map(op.getResult(0), b.broadcast(b.insert(op.clone())->getResult(0), shape));
    } else {
      Values operands = llvm::map_to_vector(op.getOperands(), tileOf);
      Operation *copy = b.clone(op, tiles);
      copy->setOperands(operands);
      for (Value result : copy->getResults())
        result.setType(VectorType::get(shape, result.getType()));
    }
  }
  return llvm::map_to_vector(body.getTerminator()->getOperands(), tileOf);
}

static LogicalResult checkAppliesToTiles(Operation *combining) {
  auto check = [&](Operation *op) -> WalkResult {
    bool isOnScalars =
        op->hasTrait<OpTrait::Elementwise>() && !llvm::any_of(op->getOperands(), isTile);
    if (op == combining || isOnScalars || (isa<scf::IfOp>(op) && op->getNumResults()) ||
        isa<arith::ConstantOp>(op) || op->hasTrait<OpTrait::IsTerminator>())
      return WalkResult::advance();
    return op->emitError(
        "the function of a reduction or a scan may only compute with its arguments, and branch");
  };
  return failure(combining->walk<WalkOrder::PreOrder>(check).wasInterrupted());
}

namespace {
/// Sees its tiles as [before, groups, 2, members, after]: along the axis, pairs of runs.
class Halver {
public:
  Halver(Operation *op, unsigned axis) : b(op), body(op->getRegion(0).front()) {
    ArrayRef<int64_t> shape = sizesOf(op->getOperand(0).getType());
    before = llvm::product_of(shape.take_front(axis));
    after = llvm::product_of(shape.drop_front(axis + 1));
    length = shape[axis];
  }

  /// The halves of a long tile lie in the same thread, and the neighbours in a short one.
  Values reduce(Values tiles) {
    constexpr int64_t shortTile = 1024;
    for (int64_t left = length; left > 1; left /= 2) {
      int64_t members = before * left * after > shortTile ? left / 2 : 1;
      Shape shape{before, left / 2 / members, 2, members, after};
      tiles = combine(half(tiles, shape, 0), half(tiles, shape, 1));
    }
    return tiles;
  }

  /// Each step doubles the runs that have been scanned. The later run of a pair takes in the total
  /// of the earlier.
  Values scan(Values tiles, bool isReversed) {
    Values totals = tiles;
    for (int64_t members = 1; members < length; members *= 2) {
      Shape shape{before, length / 2 / members, 2, members, after}, pairs = shape;
      pairs[3] = 1;
      Values earlier = half(totals, pairs, isReversed), later = half(totals, pairs, !isReversed);
      totals = combine(earlier, later);
      pairs[2] = 1;
      for (auto [tile, total] : llvm::zip(tiles, earlier))
        tile = b.reshape(tile, shape), total = b.broadcast(b.reshape(total, pairs), shape);
      Value isLater = b.eq(b.iota(shape, 2), !isReversed);
      Values taken = combine(earlier, tiles);
      for (auto [tile, sum] : llvm::zip(tiles, taken))
        tile = b.select(isLater, sum, tile);
    }
    return tiles;
  }

  ArithBuilder b;

private:
  Values combine(const Values &firsts, const Values &seconds) {
    IRMapping tiles;
    tiles.map(body.getArguments(), llvm::concat<const Value>(firsts, seconds));
    return applyToTiles(b, body, sizesOf(firsts[0].getType()), tiles);
  }

  Values half(const Values &tiles, const Shape &shape, int64_t which) {
    Value isKept = b.eq(b.iota(shape, 2), which);
    return llvm::map_to_vector(tiles, [&](Value tile) {
      Type element = getElementTypeOrSelf(tile);
      Value bits = b.reshape(isa<FloatType>(element) ? b.bitsOf(tile) : tile, shape);
      return b.bitcast(buildReduction(b, CombiningKind::OR, b.select(isKept, bits, 0), 2), element);
    });
  }

  Block &body;
  int64_t before, length, after;
};
} // namespace

/// Whether `test` is true where `x` is the greater, or else the lesser. Nothing if it is neither.
static std::optional<CombiningKind> extremeOf(Value test, Value x, Value y) {
  using enum CombiningKind;
  Operation *op = test.getDefiningOp();
  if (!isa_and_present<arith::CmpFOp, arith::CmpIOp>(op) || op->getOperand(0) != x ||
      op->getOperand(1) != y)
    return std::nullopt;
  StringRef order = isa<arith::CmpFOp>(op) ? stringifyEnum(cast<arith::CmpFOp>(op).getPredicate())
                                           : stringifyEnum(cast<arith::CmpIOp>(op).getPredicate());
  using Kind = std::optional<CombiningKind>;
  if (isa<arith::CmpFOp>(op))
    return order == "ogt" ? MAXNUMF : order == "olt" ? MINNUMF : Kind();
  return llvm::StringSwitch<Kind>(order)
      .Case("sgt", MAXSI)
      .Case("slt", MINSI)
      .Case("ugt", MAXUI)
      .Case("ult", MINUI)
      .Default(Kind());
}

/// What the region seeks, if it keeps the better of two values with its place, and on a tie either
/// place or the lesser.
static std::optional<CombiningKind> soughtBy(Block &body) {
  if (body.getNumArguments() != 4)
    return std::nullopt;
  Value x = body.getArgument(0), i = body.getArgument(1), y = body.getArgument(2),
        j = body.getArgument(3);
  auto value = body.getTerminator()->getOperand(0).getDefiningOp<arith::SelectOp>(),
       place = body.getTerminator()->getOperand(1).getDefiningOp<arith::SelectOp>();
  if (!value || !place || !llvm::equal(value->getOperands(), Values{value.getCondition(), x, y}) ||
      !llvm::equal(place->getOperands(), Values{value.getCondition(), i, j}) ||
      !i.getType().isInteger())
    return std::nullopt;
  auto either = value.getCondition().getDefiningOp<arith::OrIOp>();
  if (!either)
    return extremeOf(value.getCondition(), x, y);
  auto tie = either.getRhs().getDefiningOp<arith::AndIOp>();
  auto isEquality = [&](Operation *op) {
    auto floats = dyn_cast_if_present<arith::CmpFOp>(op);
    auto integers = dyn_cast_if_present<arith::CmpIOp>(op);
    return ((floats && floats.getPredicate() == arith::CmpFPredicate::OEQ) ||
            (integers && integers.getPredicate() == arith::CmpIPredicate::eq)) &&
           llvm::equal(op->getOperands(), Values{x, y});
  };
  if (!tie || !isEquality(tie.getLhs().getDefiningOp()) ||
      extremeOf(tie.getRhs(), i, j) != CombiningKind::MINSI)
    return std::nullopt;
  return extremeOf(either.getLhs(), x, y);
}

static Values search(ArithBuilder &b, CombiningKind kind, Value values, Value places,
                     int64_t axis) {
  ArrayRef<int64_t> shape = sizesOf(values.getType());
  auto kept = llvm::to_vector(llvm::seq<int64_t>(shape.size()));
  llvm::erase(kept, axis);
  Value best = buildReduction(b, kind, values, axis), all = b.broadcast(best, shape, kept);
  // The best is a NaN only if all are.
  Value isBest = b.bitOr(b.eq(values, all), b.ne(all, all));
  Value found = b.select(isBest, places, identityOf(b, CombiningKind::MINSI, places.getType()));
  return {best, buildReduction(b, CombiningKind::MINSI, found, axis)};
}

static Values expand(ReduceOp op) {
  Halver halver(op, op.getAxis());
  Block &body = op.getCombiner().front();
  if (std::optional<CombiningKind> kind = kindOf(body))
    return {buildReduction(halver.b, *kind, op.getSources()[0], op.getAxis())};
  if (std::optional<CombiningKind> kind = soughtBy(body))
    return search(halver.b, *kind, op.getSources()[0], op.getSources()[1], op.getAxis());
  return halver.reduce(op.getSources());
}

static Values expand(ScanOp op) {
  Halver halver(op, op.getAxis());
  std::optional<CombiningKind> kind = kindOf(op.getCombiner().front());
  if (!kind || op.getReverse())
    return halver.scan(op.getSources(), op.getReverse());
  VectorType type = tileTypeOf(op.getSources()[0]);
  Value unused =
      identityOf(halver.b, *kind, VectorType(VectorType::Builder(type).dropDim(op.getAxis())));
  return {vector::ScanOp::create(halver.b, *kind, op.getSources()[0], unused, op.getAxis(),
                                 /*inclusive=*/true)
              .getDest()};
}

template <typename Op>
static WalkResult replace(Op op) {
  if (failed(checkAppliesToTiles(op)))
    return failure();
  if (int64_t length = sizesOf(op->getOperand(0).getType())[op.getAxis()];
      !llvm::isPowerOf2_64(length))
    return op.emitError() << "this axis has " << length
                          << " elements, and Triton's have a power of two";
  Values tiles = expand(op);
  ArithBuilder b(op);
  for (auto [result, tile] : llvm::zip_equal(op->getResults(), tiles))
    result.replaceAllUsesWith(isTile(result) ? b.reshape(tile, sizesOf(result.getType()))
                                             : b.scalarOf(tile));
  op.erase();
  return WalkResult::advance();
}

LogicalResult expandCombiners(func::FuncOp kernel) {
  return failure(kernel.walk(replace<ReduceOp>).wasInterrupted() ||
                 kernel.walk(replace<ScanOp>).wasInterrupted());
}

} // namespace mlir::tile::tt
