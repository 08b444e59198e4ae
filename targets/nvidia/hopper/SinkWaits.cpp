#include "pipeline/analysis/Buffers.h"
#include "pipeline/analysis/LayoutRules.h"
#include "targets/nvidia/hopper/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <deque>

namespace mlir::tile {

#define GEN_PASS_DEF_SINKWAITS
#include "targets/nvidia/hopper/Passes.h.inc"

/// Whether `wait` is for the product just before it. A later wait must lengthen no buffer's life.
static bool canSink(MmaWaitOp wait) {
  auto isDelivered = [](Value buffer) {
    auto slot = wholeOf(buffer).getDefiningOp<SlotOp>();
    return slot && slot.getSlot().getDefiningOp<ReceiveOp>();
  };
  auto product = dyn_cast_if_present<MmaAsyncOp>(wait->getPrevNode());
  return product && llvm::equal(wait.getAccs(), product->getResults()) &&
         llvm::all_of(wait.getBuffers(), isDelivered);
}

namespace {

/// Goes down a loop's body, carrying the waits that nothing has needed yet.
class Sinker {
public:
  void visit(Operation *op) {
    if (auto wait = dyn_cast<MmaWaitOp>(op); wait && canSink(wait))
      return carried.push_back({wait, started});
    if (isa<ReleaseOp>(op) && !carried.empty())
      return carried.back().releases.push_back(op);
    // A wait for a slot that came before a release could last for ever.
    bool needsAll = op->getNumRegions() || op->hasTrait<OpTrait::IsTerminator>() ||
                    isa<MmaWaitOp>(op) ||
                    llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ChannelType>) ||
                    usesBuffer(op, [](const SharedUse &use) {
                      return use.writes() && use.object.getDefiningOp<SlotOp>();
                    });
    auto isNeeded = [&](Carried &one) {
      return needsAll || llvm::is_contained(one.wait->getUsers(), op);
    };
    for (; llvm::any_of(carried, isNeeded); carried.pop_front()) {
      auto &[wait, number, releases] = carried.front();
      wait.setPending(started - number);
      wait->moveBefore(op);
      for (Operation *release : releases)
        release->moveBefore(op);
    }
    started += isa<MmaAsyncOp>(op);
  }

private:
  struct Carried {
    MmaWaitOp wait;
    unsigned number; ///< Of its product.
    SmallVector<Operation *> releases = {};
  };

  std::deque<Carried> carried;
  unsigned started = 0;
};

struct SinkWaitsPass : impl::SinkWaitsBase<SinkWaitsPass> {
  void runOnTileKernel() override {
    getOperation().walk([](scf::ForOp loop) {
      // A product with partial sums is several groups, and other passes leave some in flight.
      auto hasPartialSums = [](MmaAsyncOp op) {
        const MatrixInstruction *instruction = instructionOf(op, *targetOf(op));
        return !instruction || instruction->promotionDepth;
      };
      if (!llvm::hasNItemsOrMore(loop.getOps<MmaAsyncOp>(), 2) ||
          llvm::any_of(loop.getOps<MmaAsyncOp>(), hasPartialSums) ||
          llvm::any_of(loop.getOps<MmaWaitOp>(), std::mem_fn(&MmaWaitOp::getPending)))
        return;
      Sinker sinker;
      for (Operation *op : llvm::to_vector(llvm::make_pointer_range(*loop.getBody())))
        sinker.visit(op);
    });
  }
};

} // namespace
} // namespace mlir::tile
