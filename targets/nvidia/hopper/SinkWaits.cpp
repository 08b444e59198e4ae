#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Buffers.h"
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/analysis/TensorMemory.h"
#include "pipeline/ir/Remarks.h"
#include "targets/nvidia/hopper/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <deque>

namespace mlir::tile {

#define GEN_PASS_DEF_SINKWAITS
#include "targets/nvidia/hopper/Passes.h.inc"

/// Whether `wait` is for the product just before it.
static bool canSink(MmaWaitOp wait) {
  auto product = dyn_cast_if_present<MmaAsyncOp>(wait->getPrevNode());
  return product && llvm::equal(wait.getAccs(), product->getResults());
}

/// Whether the buffers that `wait` holds are slots of channels, which stay allocated anyway.
static bool holdsOnlySlots(MmaWaitOp wait) {
  return llvm::all_of(wait.getBuffers(), [](Value buffer) {
    auto slot = wholeOf(buffer).getDefiningOp<SlotOp>();
    return slot && slot.getSlot().getDefiningOp<ReceiveOp>();
  });
}

/// Whether no wait, and no release, may sink past `op`. A wait for a slot that came before a
/// release could last for ever.
static bool stopsAll(Operation *op) {
  auto fillsSlot = [](const SharedUse &use) {
    return use.writes() && use.object.getDefiningOp<SlotOp>();
  };
  return op->getNumRegions() || op->hasTrait<OpTrait::IsTerminator>() ||
         (!isa<ReleaseOp>(op) && llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ChannelType>)) ||
         usesBuffer(op, fillsSlot);
}

/// Writes to global memory hold up the warps that make them. So the products that only the next
/// trip needs start after the last one, whose result is written, and run under those writes.
static void startCarriedProductsLast(scf::ForOp loop) {
  auto waits = llvm::to_vector(loop.getOps<MmaWaitOp>());
  auto isCarried = [](MmaWaitOp wait) {
    return canSink(wait) && llvm::all_of(wait->getUsers(), llvm::IsaPred<scf::YieldOp>);
  };
  auto writesLater = [&](AccessOpInterface access) {
    return writesMemory(access) && waits.back()->isBeforeInBlock(access);
  };
  if (waits.empty() || isCarried(waits.back()) ||
      llvm::none_of(loop.getOps<AccessOpInterface>(), writesLater))
    return;
  SmallVector<Operation *> moved;
  for (Operation *op = waits.back()->getPrevNode(); op && !stopsAll(op); op = op->getPrevNode())
    if (auto wait = dyn_cast<MmaWaitOp>(op); wait && isCarried(wait) && holdsOnlySlots(wait))
      moved.append({wait, wait->getPrevNode()});
    else if (isa<ReleaseOp>(op))
      moved.push_back(op);
  if (llvm::none_of(moved, llvm::IsaPred<MmaWaitOp>))
    return;
  for (Operation *op : moved)
    op->moveAfter(waits.back());
  explain(loop) << "loop: the products that it carries start last, and run under its writes";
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
    bool needsAll = stopsAll(op) || isa<MmaWaitOp>(op);
    // Any other buffer's memory may go to whatever comes next, unless that is a product.
    auto isNeeded = [&](Carried &one) {
      return needsAll || llvm::is_contained(one.wait->getUsers(), op) ||
             !(holdsOnlySlots(one.wait) || isa<MmaAsyncOp>(op) || isBufferView(op));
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

/// Whether tensor memory has room for all of the loop's products to be in flight.
bool fitsAtOnce(scf::ForOp loop) {
  const Target &target = *targetOf(loop);
  ColumnDemand columns;
  // An outer loop may hold sums of its own all the while.
  Operation *nest = outermostLoopOf(loop);
  nest->walk([&](ProductOpInterface product) {
    if (const MatrixInstruction *instruction = instructionOf(product, target))
      columns.add(product, *instruction);
  });
  return columns.atOnce() <= target.chip.tensorColumns;
}

struct SinkWaitsPass : impl::SinkWaitsBase<SinkWaitsPass> {
  void runOnTileKernel() override {
    getOperation().walk([](scf::ForOp loop) {
      // A product with partial sums is several groups, and other passes leave some in flight.
      auto hasPartialSums = [](MmaAsyncOp op) {
        const MatrixInstruction *instruction = instructionOf(op, *targetOf(op));
        return !instruction || instruction->promotionDepth;
      };
      if (!llvm::hasNItemsOrMore(loop.getOps<MmaAsyncOp>(), 2) ||
          llvm::any_of(loop.getOps<MmaAsyncOp>(), hasPartialSums) || !fitsAtOnce(loop) ||
          llvm::any_of(loop.getOps<MmaWaitOp>(), std::mem_fn(&MmaWaitOp::getPending)))
        return;
      startCarriedProductsLast(loop);
      Sinker sinker;
      for (Operation *op : llvm::to_vector(llvm::make_pointer_range(*loop.getBody())))
        sinker.visit(op);
    });
  }
};

} // namespace
} // namespace mlir::tile
