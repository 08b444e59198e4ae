#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/analysis/SharedMemory.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/layout/Conversion.h"
#include "pipeline/transforms/Passes.h"
#include "pipeline/transforms/layouts/SplitScans.h"

#include <bit>

namespace mlir::tile {
#define GEN_PASS_DEF_EXPOSESCRATCH
#include "pipeline/transforms/Passes.h.inc"

/// A thread combines up to this many partial results in a round.
constexpr unsigned partialsPerRound = 8;

/// How many values the `distant` bits of a thread's number take, among the threads that exist.
static int64_t countPartials(Bits distant, BlockShape block) {
  LinearMap place = LinearMap(splitBits(distant)).inverse(block.threadBits());
  Bits last = 0;
  for (Bits warp = 0; warp < block.warps(); ++warp)
    last = std::max(last, place((((warp + 1) << block.laneBits) - 1) & distant));
  return last + 1;
}

namespace {

class Exposer {
public:
  explicit Exposer(const Chip &chip) : chip(chip) {}

  LogicalResult expose(Operation *op) {
    if (!isa<ConvertLayoutOp, ReduceOp, ScanOp, SliceOp, AtomicOp>(op))
      return success();
    FailureOr<Layout> source =
        layoutOf(op, isa<AtomicOp>(op) ? op->getResult(0) : op->getOperand(0));
    FailureOr<Layout> result = failed(source) ? source : layoutOf(op, op->getResult(0));
    if (failed(result))
      return failure();
    if (auto conversion = dyn_cast<ConvertLayoutOp>(op))
      conversions.push_back({conversion, *source, *result});
    else if (auto reduction = dyn_cast<ReduceOp>(op))
      split(reduction, *source);
    else if (auto scan = dyn_cast<ScanOp>(op))
      splitScan(scan, *source, [&](ConvertLayoutOp made, const Layout &from, const Layout &to) {
        conversions.push_back({made, from, to});
      });
    else if (auto slice = dyn_cast<SliceOp>(op))
      sliceInMemory(slice, *source, *result);
    else if (!op->use_empty() && result->threads().ignored())
      share(op->getResult(0), *result);
    return success();
  }

  /// Conversions come last, since each can make do with the room that the other buffers leave.
  void giveScratch(func::FuncOp kernel) {
    llvm::erase_if(conversions, [&](Conversion &one) {
      return one.op.getScratch() || planExchange(one.from, one.to, chip.hasShuffle);
    });
    if (conversions.empty())
      return;
    Timeline timeline(kernel);
    SmallVector<Tenant> tenants = tenantsOf(kernel, timeline);
    pack(tenants);
    for (Conversion &one : conversions)
      giveScratch(one,
                  roomAt(tenants, timeline.end(one.op), sharedLimitOf(kernel), teamsAt(one.op)));
  }

private:
  struct Conversion {
    ConvertLayoutOp op;
    Layout from, to;
  };

  FailureOr<Layout> layoutOf(Operation *op, Value tile) const {
    return readLayout(op, getLayoutAttribute(tile), shapeOf(tile), blockAt(op));
  }

  void giveScratch(Conversion &conversion, int64_t room) const {
    auto &[op, from, to] = conversion;
    // More rounds cost little, and a large buffer would cost blocks per processor.
    unsigned bytes = storageBytes(op.getType());
    int64_t budget = std::min<int64_t>(chip.sharedBytes / 4, 128 * int64_t{blockAt(op).threads()});
    // Rounds in which only some threads store cost more, and are left for what would hardly fit.
    int64_t withAllThreads = int64_t{bytes}
                             << std::popcount(from.threads().reach() | to.threads().reach());
    if (withAllThreads <= chip.sharedBytes / 2)
      budget = std::max(budget, withAllThreads);
    RoundTrip trip = planRoundTrip(from, to, bytes, std::min(budget, room) / bytes);
    ArithBuilder b(op);
    auto type = VectorType::get(trip.scratchElements, op.getType().getElementType());
    op.getScratchMutable().assign(AllocOp::create(b, BufferType::get(type, 1, 0)));
  }

  /// Reduces what needs no shared memory, then brings some of the partial results into each
  /// thread, until none are left elsewhere.
  void split(ReduceOp op, Layout layout) {
    ArithBuilder b(op);
    while (Bits distant = op.getPartial() ? 0 : distantThreads(op, layout, chip)) {
      SmallVector<int64_t> sizes(op.getType().getShape());
      sizes.push_back(countPartials(distant, blockAt(op)));
      auto partial = ReduceOp::create(b, VectorType::get(sizes, op.getType().getElementType()),
                                      op.getKind(), op.getSource(), op.getDims(), /*partial=*/true);
      Layout spread = reducedLayout(partial, layout, chip);
      setLayout(partial, spread);

      Bits near = std::min<Bits>(llvm::PowerOf2Ceil(sizes.back()), partialsPerRound) - 1;
      SmallVector<Bits> keep = splitBits(spread.shape().allBits());
      for (Bits &bit : keep)
        bit &= ~near;
      layout = spread.mapped(LinearMap(keep), spread.shape());
      auto gathered = ConvertLayoutOp::create(b, partial.getType(), partial, Value());
      setLayout(gathered, layout);
      conversions.push_back({gathered, spread, layout});
      op.getSourceMutable().set(gathered);
      op.setDims(int64_t(sizes.size()) - 1);
    }
  }

  /// A slice that some warps hold none of goes through a buffer.
  void sliceInMemory(SliceOp op, const Layout &source, const Layout &result) const {
    Bits without = result.threads().ignored() & ~source.threads().ignored();
    if (!(chip.hasShuffle ? without >> source.lanes().size() : without))
      return;
    ArithBuilder b(op);
    Value buffer = AllocOp::create(b, BufferType::get(op.getSource().getType()));
    StoreSharedOp::create(b, op.getSource(), buffer);
    auto start = llvm::map_to_vector(op.getStart(), [&](int64_t x) { return b.i32(x); });
    Value part =
        LoadSharedOp::create(b, PartOp::create(b, BufferType::get(op.getType()), buffer, start));
    setLayout(part, result);
    op.replaceAllUsesWith(part);
    op.erase();
  }

  /// Only the first of the threads that hold an element makes its atomic, so it tells the others.
  static void share(Value old, const Layout &layout) {
    ArithBuilder b(old.getDefiningOp());
    b.setInsertionPointAfterValue(old);
    auto type = cast<VectorType>(old.getType());
    Value buffer = AllocOp::create(b, BufferType::get(type, 1, 0));
    auto store = StoreSharedOp::create(b, old, buffer);
    Value shared = LoadSharedOp::create(b, buffer);
    setLayout(shared, layout);
    old.replaceAllUsesExcept(shared, store);
  }

  const Chip &chip;
  SmallVector<Conversion, 0> conversions;
};

struct ExposeScratchPass : impl::ExposeScratchBase<ExposeScratchPass> {
  void runOnTileKernel() override {
    if (failed(blockOf(getOperation())))
      return signalPassFailure();
    Exposer exposer(targetOf(getOperation())->chip);
    if (getOperation()
            .walk([&](Operation *op) { return WalkResult(exposer.expose(op)); })
            .wasInterrupted())
      return signalPassFailure();
    exposer.giveScratch(getOperation());
  }
};
} // namespace
} // namespace mlir::tile
