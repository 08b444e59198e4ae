// A nest of loops around one atomic becomes one tile.atomic, with a dimension for each loop.

#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/frontend/normalize/Widener.h"
#include "pipeline/ir/Remarks.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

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

/// The old values, and which of several assignments is last, depend on the order.
static bool needsOrder(memref::AtomicRMWOp atomic) {
  return !atomic->use_empty() || atomic.getKind() == arith::AtomicRMWKind::assign;
}

static void widenNest(memref::AtomicRMWOp atomic) {
  if (needsOrder(atomic))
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
  if (!nest)
    return;
  Widener widener(nest, shape);
  Operation *loop = atomic;
  for (int64_t dim : llvm::reverse(llvm::seq<int64_t>(shape.size())))
    widener.spreadLoops[loop = loop->getParentOfType<scf::ForOp>()] = dim;
  widener.widen(nest, {});
  nest.erase();
}

void widenAtomicLoops(Operation *kernel) {
  SmallVector<memref::AtomicRMWOp> atomics;
  kernel->walk([&](memref::AtomicRMWOp op) { atomics.push_back(op); });
  llvm::for_each(atomics, widenNest);
}

void explainSerialAtomics(Operation *kernel) {
  kernel->walk([](memref::AtomicRMWOp atomic) {
    if (!needsOrder(atomic) && atomic->getParentOfType<scf::ForOp>())
      explainMiss(atomic.getLoc(), "one thread makes this atomic on each trip",
                  {RemarkId::SerialAtomic,
                   "bound the loop by a constant, and keep in it only scalar arithmetic, extracts "
                   "and loads of llvm.noalias memrefs"});
  });
}

} // namespace mlir::tile
