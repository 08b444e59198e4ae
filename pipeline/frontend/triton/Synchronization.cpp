// Triton's atomics acquire and release unless they say otherwise, and the core's are relaxed. A
// fence makes up the difference. It is slow, and most atomics only add up results, so it stands
// only where some program could tell.
#include "pipeline/frontend/triton/Rules.h"
#include "pipeline/ir/Annotations.h"

#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile::tt {

bool isVolatile(LoadOp op) {
  return op.getIsVolatile() || op.getCache() == Caching::Volatile ||
         (op.getCachePolicy() && op.getCachePolicy()->getCacheModifier() == Caching::Volatile);
}

/// Whether the program learns through `op` what another has done.
static bool observes(Operation *op) {
  auto load = dyn_cast<LoadOp>(op);
  return (load ? isVolatile(load) : isa<AtomicOp, ExchangeOp>(op)) && !op->use_empty();
}

/// A volatile load is relaxed, but kernels that spin on one go on to read what it announces.
static Ordering orderingOf(Operation *op) {
  return llvm::TypeSwitch<Operation *, Ordering>(op)
      .Case<AtomicOp, ExchangeOp>([](auto atomic) { return atomic.getOrdering(); })
      .Case([](LoadOp load) { return isVolatile(load) ? Ordering::Acquire : Ordering::Relaxed; })
      .Default(Ordering::Relaxed);
}

/// Whether another kernel, or the host, might take `op` for a signal. A sum of floats is none.
static bool maySignal(Operation *op) {
  auto atomic = dyn_cast<AtomicOp>(op);
  return !atomic || atomic.getUpdate() != Update::FloatAdd;
}

bool orderAtomics(func::FuncOp kernel) {
  // The stores, and the loops that have one, which may all come before whatever follows their
  // start.
  DenseSet<Operation *> writers;
  bool isObservant = false;
  kernel.walk([&](Operation *op) {
    isObservant |= observes(op);
    bool writes =
        isa<StoreOp, WriteBoxOp, UpdateBoxOp>(op) || (isa<AtomicOp>(op) && !maySignal(op));
    for (Operation *around = op; writes && around != kernel; around = around->getParentOp())
      if (around == op || isa<LoopLikeOpInterface>(around))
        writers.insert(around);
    if (auto scope = op->getAttrOfType<ScopeAttr>("scope");
        scope && scope.getValue() == Scope::System)
      attr::systemScope.set(kernel, UnitAttr::get(kernel.getContext()));
  });

  bool hasWritten = false;
  SmallVector<Operation *> releases, acquires;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    Ordering ordering = orderingOf(op);
    if ((ordering == Ordering::Release || ordering == Ordering::Both) &&
        (isObservant || (hasWritten && maySignal(op))))
      releases.push_back(op);
    if ((ordering == Ordering::Acquire || ordering == Ordering::Both) && isObservant)
      acquires.push_back(op);
    hasWritten |= writers.contains(op);
  });
  auto fence = [](Operation *op, bool follows) {
    OpBuilder b(follows ? op->getNextNode() : op);
    FenceOp::create(b, op->getLoc(), follows, !isa<ShapedType>(op->getResultTypes().front()));
  };
  for (Operation *op : releases)
    fence(op, /*follows=*/false);
  for (Operation *op : acquires)
    fence(op, /*follows=*/true);
  return isObservant;
}

} // namespace mlir::tile::tt
