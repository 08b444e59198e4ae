#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/analysis/SharedMemory.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/layout/Conversion.h"
#include "pipeline/transforms/Passes.h"
#include "pipeline/transforms/explain/LayoutNames.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile {

#define GEN_PASS_DEF_EXPLAINCHOICES
#include "pipeline/transforms/Passes.h.inc"

namespace {
class Narrator {
public:
  explicit Narrator(const Target &target) : target(target) {}

  void narrate(Operation *op) const {
    llvm::TypeSwitch<Operation *>(op)
        .Case<func::FuncOp, LoadOp, StoreOp, StoreAsyncOp, CopyAsyncOp, ConvertLayoutOp, AllocOp,
              GatherSharedOp>([&](auto op) { describe(op); })
        .Case<MultiplyOpInterface>(
            [&](auto) { explain(op) << "product: " << instructionOf(op, target)->name; });
    // Constants, and the steps of a broadcast, only follow their users.
    if (!isa<arith::ConstantOp, vector::ShapeCastOp, vector::BroadcastOp, ConvertLayoutOp>(op))
      for (Value tile : definedTiles(op))
        if (shapeOf(tile).indexBits())
          explain(op) << "layout of " << sizesOf(tile) << ": "
                      << nameOf(layoutOf(tile), target.chip);
  }

private:
  static std::string sizesOf(Value tile) {
    return llvm::formatv("{0:$[x]}", llvm::iterator_range(tileTypeOf(tile).getShape()));
  }

  static Layout layoutOf(Value tile) {
    Operation *op =
        isa<OpResult>(tile) ? tile.getDefiningOp() : tile.getParentBlock()->getParentOp();
    return *readLayout(op, getLayoutAttribute(tile), shapeOf(tile), blockAt(op));
  }

  void describe(func::FuncOp kernel) const {
    explain(kernel) << "kernel: " << kernel.getName() << " has " << blockOf(kernel)->warps()
                    << " warps, and " << getInteger(kernel, attr::sharedBytes).value_or(0) << " of "
                    << target.chip.sharedBytes << " bytes of shared memory";
  }

  void describe(AccessOpInterface access, StringRef verb, Value tile) const {
    if (isOnStencilBorder(access)) // Few iterations go there.
      return;
    std::optional<unsigned> dim = contiguousDim(access);
    unsigned run = dim ? std::min(alignedRun(access), layoutOf(tile).run(*dim)) : 1;
    explain(access) << verb << ": " << run * storageBytes(tile.getType())
                    << " bytes at a time in each thread";
    if (Obstacle obstacle = whyNarrow(access);
        obstacle && shapeOf(tile).elements() > blockAt(access).threads())
      explainMiss(access.getLoc(), "narrow accesses", *obstacle);
  }
  void describe(LoadOp op) const { describe(op, "read", op); }
  void describe(StoreOp op) const { describe(op, "write", op.getValue()); }

  void describe(CopyAsyncOp op) const {
    explain(op) << "read: into shared memory, asynchronously, by "
                << nameOf(op.getEngine(), target.chip);
  }

  static void describe(StoreAsyncOp op) {
    explain(op) << "write: from shared memory, asynchronously, by TMA";
  }

  static void describe(GatherSharedOp op) {
    explainMiss(op.getLoc(), "elements move through shared memory, one at a time",
                {RemarkId::MovedElements,
                 "a scan or a shuffle always does; give a slice or an insertion "
                 "sizes that are powers of two, and start it at constant multiples of them"});
  }

  void describe(ConvertLayoutOp op) const {
    Layout from = layoutOf(op.getSource()), to = layoutOf(op);
    Remark text = explain(op);
    if (auto reduction = op.getSource().getDefiningOp<ReduceOp>();
        reduction && reduction.getPartial())
      text << "conversion of a reduction's partial results";
    else
      text << "conversion of " << sizesOf(op) << " to " << nameOf(to, target.chip);
    auto loop = op->getParentOfType<LoopLikeOpInterface>();
    text << (loop && !loop->hasAttr(attr::independent) ? ", on each trip of a loop: " : ": ");
    if (!op.getScratch()) {
      Exchange plan = *planExchange(from, to, target.chip.hasShuffle);
      text << (plan.shuffles ? plan.fetches : 0) << " shuffles and "
           << plan.fetches - int64_t(to.registers().size()) << " selects in each thread";
      return;
    }
    unsigned bytes = storageBytes(op.getType());
    RoundTrip trip = planRoundTrip(from, to, bytes, tileTypeOf(op.getScratch()).getNumElements());
    text << from.shape().elements() * bytes << " bytes through shared memory, with "
         << (2 << std::popcount(trip.rounds)) - 1 << (trip.rounds ? " barriers" : " barrier");
  }

  static void describe(AllocOp op) {
    BufferType type = op.getType();
    int64_t first = op.getByteOffset().value_or(0);
    unsigned swizzle = type.getSwizzle().value_or(0);
    explain(op)
        << "shared memory: bytes " << first << " to " << first + bytesOf(op) << " hold "
        << type.getSlots() << " of " << type.getTile()
        << (swizzle ? llvm::formatv(", in tiles of 8 rows by {0} bytes, swizzled", swizzle).str()
                    : "");
  }

  const Target &target;
};

struct ExplainChoicesPass : impl::ExplainChoicesBase<ExplainChoicesPass> {
  void runOnOperation() override {
    if (isThreadKernel(getOperation()))
      return void(explain(getOperation())
                  << "kernel: " << getOperation().getName() << " manages its own threads, and has "
                  << getInteger(getOperation(), attr::sharedBytes).value_or(0)
                  << " bytes of static shared memory");
    FailureOr<BlockShape> block = blockOf(getOperation());
    auto isInferred = [](Operation *op) {
      return WalkResult(success(llvm::all_of(definedTiles(op), getLayoutAttribute)));
    };
    if (failed(block))
      return signalPassFailure();
    if (getOperation().walk(isInferred).wasInterrupted())
      return getOperation().emitError(
                 "there are no layouts to explain; run infer-layouts before this pass"),
             signalPassFailure();
    // A variant's lines would mostly repeat its kernel's.
    if (isSideVariant(getOperation()))
      return void(explain(getOperation())
                  << "variant: " << getOperation().getName() << " has "
                  << getInteger(getOperation(), attr::sharedBytes).value_or(0)
                  << " bytes of shared memory, and " << attr::schedule.on(getOperation()));
    Narrator narrator(*targetOf(getOperation()));
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) { narrator.narrate(op); });
  }
};
} // namespace

} // namespace mlir::tile
