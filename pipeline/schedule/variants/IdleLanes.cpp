#include "pipeline/schedule/variants/IdleLanes.h"

#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/frontend/normalize/AccessForm.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
namespace {

/// Follows the lanes that wrap, from a remainder on. In each tile they lie along one dimension,
/// from `room` on.
class LaneTracer {
public:
  LaneTracer(Polynomial room, Symbols &symbols) : room(std::move(room)), symbols(symbols) {}

  /// Whether they reach no write, and no other lane.
  bool areIdle(Value remainder, unsigned dim) {
    dims[remainder] = dim;
    for (size_t next = 0; next < dims.size(); ++next) {
      auto [tile, own] = dims.begin()[next];
      if (!llvm::all_of(tile.getUses(),
                        [&, own = own](OpOperand &use) { return follow(use, own); }))
        return false;
    }
    return true;
  }

  /// Those whose addresses come from the remainder, each with its dimension.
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
        .Case([&](StoreOp store) { return isCut(store, dim); })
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
          return (loop ? reach(loop.getRegionIterArg(number), dim)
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

  bool isCut(StoreOp store, unsigned dim) {
    ArithBuilder b(store);
    AccessForm form(store, symbols);
    form.offsets = {};
    turnMaskIntoBounds(b, form, symbols);
    return llvm::is_contained(form.axisOf(dim).rooms, room);
  }

  Polynomial room;
  Symbols &symbols;
  llvm::MapVector<Value, unsigned> dims;
};
} // namespace

static bool maskInPlaceOf(Operation *remainder) {
  Symbols symbols;
  Value lanes = remainder->getOperand(0), end = remainder->getOperand(1);
  std::optional<Polynomial> counted = symbols.integers.polynomial(lanes),
                            size = symbols.integers.polynomial(end);
  if (!counted || !size || size->bits() || symbols.integers.interval(lanes).least < 0)
    return false;
  TileShape shape = shapeOf(lanes);
  auto dims = llvm::seq(shape.rank());
  auto dim = llvm::find_if(dims, [&](unsigned one) {
    return shape.bits(one) && *counted == counted->weight(0) + Polynomial::coordinate(shape, one);
  });
  LaneTracer tracer(*size - counted->weight(0), symbols);
  if (dim == dims.end() || shape.elements() != shape.size(*dim) ||
      !tracer.areIdle(remainder->getResult(0), *dim))
    return false;

  ArithBuilder b(remainder);
  Value exists = b.reshape(b.lt(lanes, end), shape.size(*dim));
  if (llvm::any_of(llvm::make_first_range(tracer.reads),
                   [&](LoadOp load) { return !DominanceInfo().dominates(remainder, load); }))
    return false;
  for (auto [load, own] : tracer.reads) {
    b.setInsertionPoint(load);
    load.getMaskMutable().assign(
        b.both(load.getMask(), b.broadcast(exists, load.getType().getShape(), own)));
  }
  remainder->replaceAllUsesWith(ValueRange(lanes));
  return true;
}

bool maskIdleLanes(func::FuncOp kernel) {
  SmallVector<Operation *> remainders;
  kernel.walk([&](Operation *op) {
    if (isa<arith::RemSIOp, arith::RemUIOp>(op) && isTile(op->getResult(0)))
      remainders.push_back(op);
  });
  return llvm::count_if(remainders, maskInPlaceOf);
}

} // namespace mlir::tile
