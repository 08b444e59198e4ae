// A nest of loops around one atomic becomes one tile.atomic, with a dimension for each loop.

#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/ir/Remarks.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {

constexpr int64_t maxNestElements = 1 << 16;

static std::optional<int64_t> upperBoundOf(Value x) {
  Operation *op = x.getDefiningOp();
  if (isa_and_present<arith::IndexCastOp>(op) && x.getType().isIndex())
    return upperBoundOf(op->getOperand(0));
  if (!isa_and_present<arith::MinSIOp, arith::MaxSIOp>(op))
    return getConstantIntValue(x);
  std::optional<int64_t> first = upperBoundOf(op->getOperand(0)),
                         second = upperBoundOf(op->getOperand(1));
  if (first && second)
    return isa<arith::MinSIOp>(op) ? std::min(first, second) : std::max(first, second);
  return isa<arith::MaxSIOp>(op) ? std::nullopt : first ? first : second;
}

/// The most trips that a loop can make: by its bounds, or by the tile that it walks over.
static std::optional<int64_t> mostTrips(scf::ForOp loop, memref::AtomicRMWOp atomic) {
  std::optional<int64_t> low = getConstantIntValue(loop.getLowerBound()),
                         step = getConstantIntValue(loop.getStep());
  std::optional<int64_t> high = upperBoundOf(loop.getUpperBound());
  for (Operation *user : loop.getInductionVar().getUsers())
    if (auto extract = dyn_cast<vector::ExtractOp>(user);
        extract && extract->getBlock()->findAncestorOpInBlock(*atomic))
      for (auto [position, size] :
           llvm::zip(extract.getMixedPosition(), extract.getSourceVectorType().getShape()))
        if (position == OpFoldResult(loop.getInductionVar()))
          high = std::min(size, high.value_or(size));
  if (!low || !step || !high || *low < 0 || *high <= *low || loop.getUnsignedCmp())
    return std::nullopt;
  return llvm::divideCeil(*high - *low, *step);
}

/// Whether the trips of the loops around `op` could all do it at once.
static bool isOrderless(Operation *op, memref::AtomicRMWOp atomic, Operation *nest) {
  if (isa<scf::ForOp, scf::IfOp>(op))
    return !op->getNumResults() && op->isAncestor(atomic);
  if (auto extract = dyn_cast<vector::ExtractOp>(op))
    return !isTile(extract.getResult()) &&
           !nest->isAncestor(extract.getSource().getParentBlock()->getParentOp());
  auto argumentOf = [](Value memref) { return memref.getDefiningOp<ViewOp>().getArgument(); };
  if (auto load = dyn_cast<memref::LoadOp>(op))
    return !mayOverlap(argumentOf(load.getMemref()), argumentOf(atomic.getMemref())) &&
           !nest->isAncestor(load.getMemref().getDefiningOp());
  return op == atomic ? !nest->isAncestor(atomic.getMemref().getDefiningOp())
                      : isa<scf::YieldOp>(op) || (isElementwise(op) && !isTile(op->getResult(0)));
}

namespace {
class Widener {
public:
  Widener(Operation *nest, ArrayRef<int64_t> shape) : b(nest), shape(shape) {}

  void widen(Operation *op, Value mask = {}, int64_t dim = 0) {
    b.setLoc(op->getLoc());
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      Value trip = b.convert(b.iota(shape, dim), loop.getInductionVar().getType());
      Value variable = b.add(b.mul(trip, tileOf(loop.getStep())), tileOf(loop.getLowerBound()));
      tiles.map(loop.getInductionVar(), variable);
      widen(*loop.getBody(), b.both(mask, b.lt(variable, tileOf(loop.getUpperBound()))), dim + 1);
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      Value taken = tileOf(branch.getCondition());
      widen(*branch.thenBlock(), b.both(mask, taken), dim);
      if (branch.elseBlock())
        widen(*branch.elseBlock(), b.both(mask, b.bitXor(taken, 1)), dim);
    } else if (auto extract = dyn_cast<vector::ExtractOp>(op)) {
      auto coordinates = llvm::map_to_vector(
          getValueOrCreateConstantIndexOp(b, b.getLoc(), extract.getMixedPosition()),
          [&](Value x) { return b.convert(tileOf(x), b.getI32Type()); });
      tiles.map(extract.getResult(), buildTake(b, extract.getSource(), shape, coordinates));
    } else if (auto load = dyn_cast<memref::LoadOp>(op)) {
      Value zero = b.constant(VectorType::get(shape, load.getType()), 0);
      tiles.map(load.getResult(), access<LoadOp>(load, mask, zero));
    } else if (auto atomic = dyn_cast<memref::AtomicRMWOp>(op)) {
      access<AtomicOp>(atomic, mask, atomic.getKind(), tileOf(atomic.getValue()));
    } else {
      auto types = llvm::map_to_vector(
          op->getResultTypes(), [&](Type type) -> Type { return VectorType::get(shape, type); });
      auto operands = llvm::map_to_vector(op->getOperands(), [&](Value x) { return tileOf(x); });
      OperationState state(op->getLoc(), op->getName(), operands, types, op->getAttrs());
      tiles.map(op->getResults(), b.create(state)->getResults());
    }
  }

private:
  void widen(Block &block, Value mask, int64_t dim) {
    for (Operation &op : block.without_terminator())
      widen(&op, mask, dim);
  }

  Value tileOf(Value scalar) {
    return tiles.contains(scalar) ? tiles.lookup(scalar) : b.broadcast(scalar, shape);
  }

  template <typename Op>
  Value access(auto scalarOp, Value mask, auto... own) {
    auto view = scalarOp.getMemref().template getDefiningOp<ViewOp>();
    Value offsets = tileOf(b.index(0));
    for (auto [index, stride] : llvm::zip(scalarOp.getIndices(), view.getStrides()))
      offsets = b.add(offsets, b.mul(tileOf(index), tileOf(stride)));
    return Op::create(b, own..., view, SmallVector<Value>(view.getSizes().size(), b.index(0)),
                      SmallVector<int64_t>(shape.size(), -1), SmallVector<bool>(shape.size(), true),
                      offsets, mask);
  }

  ArithBuilder b;
  ArrayRef<int64_t> shape;
  IRMapping tiles;
};
} // namespace

static void widenNest(memref::AtomicRMWOp atomic) {
  // The old values, and which of several assignments is last, depend on the order.
  if (!atomic->use_empty() || atomic.getKind() == arith::AtomicRMWKind::assign)
    return;
  scf::ForOp nest;
  SmallVector<int64_t> shape;
  for (auto loop = atomic->getParentOfType<scf::ForOp>(); loop;
       loop = loop->getParentOfType<scf::ForOp>()) {
    std::optional<int64_t> trips = mostTrips(loop, atomic);
    auto check = [&](Operation *op) { return WalkResult(success(isOrderless(op, atomic, loop))); };
    if (!trips || *trips > maxNestElements / llvm::product_of(shape) ||
        loop.walk(check).wasInterrupted())
      break;
    nest = loop;
    shape.insert(shape.begin(), *trips);
  }
  if (nest) {
    Widener(nest, shape).widen(nest);
    nest.erase();
  } else if (atomic->getParentOfType<scf::ForOp>()) {
    explainMiss(atomic.getLoc(), "one thread makes this atomic on each trip",
                {RemarkId::SerialAtomic, "bound the loop by a constant, and keep in it only scalar "
                                         "arithmetic, extracts and loads of llvm.noalias memrefs"});
  }
}

void widenAtomicLoops(Operation *kernel) {
  SmallVector<memref::AtomicRMWOp> atomics;
  kernel->walk([&](memref::AtomicRMWOp op) { atomics.push_back(op); });
  llvm::for_each(atomics, widenNest);
}

} // namespace mlir::tile
