// A gather in a loop often moves as a whole, as a convolution's window does. Its offsets are then a
// tile that is computed once, plus a scalar.
#include "pipeline/analysis/Dependences.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/frontend/normalize/Rules.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

namespace {

/// Takes apart tiles of indices that a loop computes. All of this is exact modulo 2^64.
class OffsetSplitter {
public:
  /// A tile that is `fixed` plus `moving` in every element. Either may be null, for zero.
  struct Parts {
    Value fixed, moving;
  };

  explicit OffsetSplitter(scf::ForOp loop) : loop(loop), before(loop) {}

  /// Operands come before their users, so one pass splits all that can be. What it builds for a
  /// tile that no gather uses is dead.
  void run(ArrayRef<LoadOp> gathers) {
    llvm::SetVector<Value> sources =
        sourcesOf(llvm::map_to_vector(gathers, [](LoadOp op) -> Value { return op.getOffsets(); }));
    for (Operation &op : loop.getOps())
      if (op.getNumResults() == 1 && sources.contains(op.getResult(0)) && isTile(op.getResult(0)) &&
          getElementTypeOrSelf(op.getResult(0)).isIndex())
        if (std::optional<Parts> found = split(&op))
          known[op.getResult(0)] = *found;
    for (LoadOp gather : gathers)
      if (auto [fixed, moving] = known.lookup(gather.getOffsets()); fixed && moving) {
        ArithBuilder b(gather);
        gather.getOffsetsMutable().assign(
            b.add(fixed, b.broadcast(moving, gather.getType().getShape())));
      }
  }

private:
  std::optional<Parts> partsOf(Value tile) {
    if (loop.isDefinedOutsideOfLoop(tile))
      return Parts{tile};
    auto found = known.find(tile);
    return found == known.end() ? std::nullopt : std::optional(found->second);
  }

  std::optional<Parts> split(Operation *op) {
    if (isa<vector::StepOp>(op))
      return Parts{before.clone(*op)->getResult(0)};
    if (isa<vector::BroadcastOp>(op) && !isTile(op->getOperand(0)))
      return Parts{{}, op->getOperand(0)};
    if (!sourceIndexOf(op) && !isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
      return std::nullopt;
    std::optional<Parts> x = partsOf(op->getOperand(0)), y = partsOf(op->getOperands().back());
    if (!x || !y)
      return std::nullopt;
    ArithBuilder b(op);
    if (isa<arith::MulIOp>(op))
      return scaled(b, *x, op->getOperand(1));
    if (op->getNumOperands() == 2)
      return Parts{combined(before, op, x->fixed, y->fixed), combined(b, op, x->moving, y->moving)};
    if (!x->fixed)
      return x;
    Operation *copy = before.clone(*op);
    copy->setOperand(0, x->fixed);
    return Parts{copy->getResult(0), x->moving};
  }

  static Value combined(ArithBuilder &b, Operation *op, Value x, Value y) {
    if (!y)
      return x;
    Term left = x ? Term(x) : 0;
    return isa<arith::AddIOp>(op) ? b.add(left, y) : b.sub(left, y);
  }

  /// The product with a tile whose elements are all one number, which the loop does not change.
  std::optional<Parts> scaled(ArithBuilder &b, Parts x, Value factors) {
    auto spread = factors.getDefiningOp<vector::BroadcastOp>();
    APInt constant;
    Value factor = matchPattern(factors, m_ConstantInt(&constant))
                       ? before.index(constant.getSExtValue())
                   : spread ? spread.getSource()
                            : Value();
    if (!factor || isTile(factor) || !loop.isDefinedOutsideOfLoop(factor))
      return std::nullopt;
    return Parts{x.fixed
                     ? before.mul(x.fixed, before.broadcast(factor, shapeOf(factors).getSizes()))
                     : Value(),
                 x.moving ? b.mul(x.moving, factor) : Value()};
  }

  scf::ForOp loop;
  ArithBuilder before;
  DenseMap<Value, Parts> known;
};

} // namespace

void splitMovingGathers(Operation *kernel) {
  kernel->walk([](scf::ForOp loop) {
    auto moves = [&](LoadOp load) {
      return load.getOffsets() && !loop.isDefinedOutsideOfLoop(load.getOffsets());
    };
    if (auto gathers = llvm::filter_to_vector(loop.getOps<LoadOp>(), moves); !gathers.empty())
      OffsetSplitter(loop).run(gathers);
  });
}

} // namespace mlir::tile
