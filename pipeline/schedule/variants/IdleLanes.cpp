#include "pipeline/schedule/variants/IdleLanes.h"

#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/frontend/normalize/AccessForm.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
namespace {

/// Follows the lanes that lie past an end. In each tile they lie along one dimension,
/// from `room` on.
class LaneTracer {
public:
  LaneTracer(Polynomial room, Symbols &symbols) : room(std::move(room)), symbols(symbols) {}

  /// Whether they reach no write, and no other lane.
  bool areIdle(Value confined, unsigned dim) {
    dims[confined] = dim;
    for (size_t next = 0; next < dims.size(); ++next) {
      auto [tile, own] = dims.begin()[next];
      if (!llvm::all_of(tile.getUses(),
                        [&, own = own](OpOperand &use) { return follow(use, own); }))
        return false;
    }
    return true;
  }

  /// Those whose addresses come from those lanes, each with its dimension.
  llvm::MapVector<LoadOp, unsigned> reads;

private:
  bool reach(Value tile, unsigned dim) { return dims.try_emplace(tile, dim).first->second == dim; }

  bool follow(OpOperand &use, unsigned dim) {
    Operation *op = use.getOwner();
    if (isOpTriviallyDead(op))
      return true;
    if (isElementwise(op))
      return llvm::all_of(op->getResults(), [&](Value result) { return reach(result, dim); });
    if (std::optional<LinearMap> source = sourceIndexOf(op))
      return followRearrangement(op, *source, dim);
    return llvm::TypeSwitch<Operation *, bool>(op)
        .Case([&](LoadOp load) { return reads[load] = dim, reach(load, dim); })
        .Case<StoreOp, AtomicOp>(
            [&](auto write) { return write->use_empty() && isCut(write, dim); })
        .Case([&](MmaOp product) {
          unsigned depth = shapeOf(product).rank() - 1 - use.getOperandNumber();
          return (use.getOperandNumber() == 2 || dim != depth) && reach(product, dim);
        })
        .Case([&](ReduceOp reduction) {
          ArrayRef<int64_t> gone = reduction.getDims();
          return !llvm::is_contained(gone, dim) && !reduction.getPartial() &&
                 reach(reduction,
                       dim - llvm::count_if(gone, [&](int64_t other) { return other < dim; }));
        })
        .Case([&](scf::ForOp loop) {
          return reach(loop.getTiedLoopRegionIterArg(&use), dim) &&
                 reach(loop.getTiedLoopResult(&use), dim);
        })
        .Case([&](scf::YieldOp) {
          unsigned number = use.getOperandNumber();
          auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
          return (loop ? isSameOnAllTrips(loop) && reach(loop.getRegionIterArg(number), dim)
                       : isa<scf::IfOp>(op->getParentOp())) &&
                 reach(op->getParentOp()->getResult(number), dim);
        })
        .Default(false);
  }

  bool followRearrangement(Operation *op, const LinearMap &source, unsigned dim) {
    TileShape from = shapeOf(op->getOperand(0)), to = shapeOf(op->getResult(0));
    LinearMap lanes = source.then(from.coordinateMap(dim));
    for (unsigned other : llvm::seq(to.rank()))
      if (to.size(other) == from.size(dim) && lanes == to.coordinateMap(other))
        return reach(op->getResult(0), other);
    return false;
  }

  /// Whether a lane that is idle on one trip is so on all.
  bool isSameOnAllTrips(scf::ForOp loop) {
    return llvm::all_of(room.terms(), [&](const Monomial &term) {
      return llvm::all_of(term.factors, [&](Value x) { return loop.isDefinedOutsideOfLoop(x); });
    });
  }

  bool isCut(AccessOpInterface write, unsigned dim) {
    ArithBuilder b(write);
    AccessForm form(write, symbols);
    form.offsets = {};
    turnMaskIntoBounds(b, form, symbols);
    return llvm::is_contained(form.axisOf(dim).rooms, room);
  }

  Polynomial room;
  Symbols &symbols;
  llvm::MapVector<Value, unsigned> dims;
};
} // namespace

namespace {
/// An op that gives `lanes` wherever they are below `end`.
struct Confinement {
  Operation *op;
  Value lanes, end;
};
} // namespace

static std::optional<Confinement> confinementOf(Operation *op) {
  if (op->getNumResults() != 1 || !isTile(op->getResult(0)))
    return std::nullopt;
  if (isa<arith::RemSIOp, arith::RemUIOp>(op))
    return Confinement{op, op->getOperand(0), op->getOperand(1)};
  auto choice = dyn_cast<arith::SelectOp>(op);
  auto test = choice ? choice.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  if (test && test.getPredicate() == arith::CmpIPredicate::slt &&
      test.getLhs() == choice.getTrueValue())
    return Confinement{op, test.getLhs(), test.getRhs()};
  return std::nullopt;
}

static bool maskInPlaceOf(const Confinement &confinement, unsigned dim, const Polynomial &room,
                          Symbols &symbols) {
  auto [op, lanes, end] = confinement;
  LaneTracer tracer(room, symbols);
  if (!tracer.areIdle(op->getResult(0), dim) ||
      llvm::any_of(llvm::make_first_range(tracer.reads),
                   [&](LoadOp load) { return !DominanceInfo().dominates(op, load); }))
    return false;
  ArithBuilder b(op);
  Value exists = b.reshape(b.lt(lanes, end), shapeOf(lanes).size(dim));
  for (auto [load, own] : tracer.reads) {
    b.setInsertionPoint(load);
    load.getMaskMutable().assign(
        b.both(load.getMask(), b.broadcast(exists, load.getType().getShape(), own)));
  }
  op->replaceAllUsesWith(ValueRange(lanes));
  return true;
}

/// If the start and the end are multiples of the tile's length, its lanes wrap all together.
static bool wrapWhole(const Confinement &confinement, unsigned dim, const Polynomial &start,
                      const Polynomial &size, Symbols &symbols) {
  auto [op, lanes, end] = confinement;
  ArithBuilder b(op);
  Value first = symbols.build(b, start), divisor = symbols.build(b, size);
  if (isa<arith::SelectOp>(op) || symbols.integers.interval(size).least <= 0 ||
      std::min(symbols.integers.zeroBits(first), symbols.integers.zeroBits(divisor)) <
          llvm::Log2_64_Ceil(shapeOf(lanes).size(dim)))
    return false;
  Type type = getElementTypeOrSelf(lanes);
  ArrayRef<int64_t> shape = tileTypeOf(lanes).getShape();
  Value wrapped = b.broadcast(b.convert(b.remUnsigned(first, divisor), type), shape);
  op->replaceAllUsesWith(ValueRange(b.add(wrapped, b.convert(b.iota(shape, dim), type))));
  return true;
}

static bool straighten(const Confinement &confinement) {
  Symbols symbols;
  std::optional<Polynomial> counted = symbols.integers.polynomial(confinement.lanes),
                            size = symbols.integers.polynomial(confinement.end);
  if (!counted || !size || size->bits() || symbols.integers.interval(confinement.lanes).least < 0)
    return false;
  TileShape shape = shapeOf(confinement.lanes);
  Polynomial start = counted->weight(0);
  for (unsigned dim : llvm::seq(shape.rank()))
    if (shape.bits(dim) && shape.elements() == shape.size(dim) &&
        *counted == start + Polynomial::coordinate(shape, dim))
      return maskInPlaceOf(confinement, dim, *size - start, symbols) ||
             wrapWhole(confinement, dim, start, *size, symbols);
  return false;
}

bool maskIdleLanes(func::FuncOp kernel) {
  SmallVector<Operation *> ops;
  kernel.walk([&](Operation *op) { ops.push_back(op); });
  return llvm::count_if(ops, [](Operation *op) {
    std::optional<Confinement> confinement = confinementOf(op);
    return confinement && straighten(*confinement);
  });
}

} // namespace mlir::tile
