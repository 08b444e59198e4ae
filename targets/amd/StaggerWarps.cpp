// The second group passes one barrier more than the first before a loop, and one fewer after it. In
// between it is a phase behind, so an access is ordered after another group's only by two barriers.
// Doubling every barrier would therefore be right. The pair around the last product serves as one
// such double, if nothing after that product touches memory.
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Loops.h"
#include "pipeline/ir/Pass.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/ir/Target.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"

namespace mlir::tile {

#define GEN_PASS_DEF_STAGGERWARPS
#include "targets/Passes.h.inc"

namespace {
/// Matrix instructions with only arithmetic between them.
struct Burst {
  Operation *first, *last;
};
} // namespace

static bool isMfma(Operation &op) { return op.getName().getStringRef().starts_with("rocdl.mfma"); }

static bool touchesNothing(Operation *op) {
  return isMemoryEffectFree(op) || isa<RequireOp, cf::AssertOp>(op);
}

static SmallVector<Burst> burstsOf(scf::ForOp loop) {
  SmallVector<Burst> bursts;
  bool isOpen = false;
  for (Operation &op : loop.getOps())
    if (!isMfma(op))
      isOpen &= touchesNothing(&op);
    else if (std::exchange(isOpen, true))
      bursts.back().last = &op;
    else
      bursts.push_back({&op, &op});
  return bursts;
}

static bool onlyLoadsGlobally(Operation *root) {
  return !containsOp(root, [](Operation *op) {
    return !op->getNumRegions() && !touchesNothing(op) && !simt::loadsGlobalMemory(op);
  });
}

/// The waits for copies, and the barrier after them, with which the loop's trips begin. None if
/// they begin otherwise, but for loads of what the loop does not write.
static SmallVector<Operation *> openingOf(scf::ForOp loop) {
  bool isReadOnly = !containsOp(loop, simt::writesGlobalMemory);
  SmallVector<Operation *> opening;
  for (Operation &op : loop.getOps()) {
    if (touchesNothing(&op) || (isReadOnly && onlyLoadsGlobally(&op)))
      continue;
    opening.push_back(&op);
    if (!isa<simt::AwaitOp>(op))
      break;
  }
  return isa<gpu::BarrierOp>(opening.back()) ? opening : SmallVector<Operation *>();
}

static bool endsTrip(Operation *op) {
  return std::all_of(std::next(op->getIterator()), op->getBlock()->end(),
                     [](Operation &later) { return touchesNothing(&later); });
}

/// A barrier that LLVM's scheduler moves nothing across.
static void endPhase(ArithBuilder &b) {
  ROCDL::SchedBarrier::create(b, 0);
  gpu::BarrierOp::create(b);
  ROCDL::SchedBarrier::create(b, 0);
}

static void stagger(scf::ForOp loop, ArrayRef<Burst> bursts, unsigned groupThreads) {
  ArithBuilder b(loop);
  // Each trip's opening moves to the trip before, ahead of its last product.
  if (endsTrip(bursts.back().last))
    for (Operation *op : openingOf(loop)) {
      b.clone(*op);
      isa<gpu::BarrierOp>(op) ? op->erase() : op->moveBefore(bursts.back().first);
    }
  SmallVector<Operation *> barriers;
  loop.walk([&](gpu::BarrierOp barrier) { barriers.push_back(barrier); });
  for (Operation *barrier : barriers)
    OpBuilder(barrier).clone(*barrier);

  Value thread = b.convert(gpu::ThreadIdOp::create(b, gpu::Dimension::x), b.getI32Type());
  Value isFirst = b.lt(ROCDL::ReadfirstlaneOp::create(b, b.getI32Type(), thread), groupThreads);
  auto passBarrierIf = [&](Value condition) {
    ArithBuilder inside(scf::IfOp::create(b, condition).thenYield());
    gpu::BarrierOp::create(inside);
  };
  passBarrierIf(b.bitXor(isFirst, 1));
  b.setInsertionPointAfter(loop);
  passBarrierIf(isFirst);

  for (Burst burst : bursts) {
    b.setInsertionPoint(burst.first);
    endPhase(b);
    ROCDL::SetPrioOp::create(b, 1);
    b.setInsertionPointAfter(burst.last);
    ROCDL::SetPrioOp::create(b, 0);
    endPhase(b);
  }
}

namespace {
struct StaggerWarpsPass : impl::StaggerWarpsBase<StaggerWarpsPass> {
  void runOnTileKernel() override {
    func::FuncOp kernel = getOperation();
    ArrayRef<RoleAttr> roles = scheduleOrEmpty(kernel).getRoles();
    if (roles.empty() || roles[0].getGroups().value_or(1) == 1)
      return;
    // Only the innermost of a nest, since a group cannot be behind twice over.
    SmallVector<scf::ForOp> loops;
    kernel.walk([&](scf::ForOp loop) {
      if (!loop.getOps<simt::AwaitOp>().empty() && llvm::any_of(loop.getOps(), isMfma) &&
          (loops.empty() || !loop->isAncestor(loops.back())))
        loops.push_back(loop);
    });
    if (loops.empty())
      return warnOfUnmetSchedule(kernel, "groups");
    for (scf::ForOp loop : loops) {
      stagger(loop, burstsOf(loop), threadsOf(kernel) / 2);
      explain(loop)
          << "loop: two groups of warps take turns, so one multiplies while the other reads";
    }
  }
};
} // namespace

} // namespace mlir::tile
