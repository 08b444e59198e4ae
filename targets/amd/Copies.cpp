// A lane cannot choose where its run lands, so it chooses what to read. It first takes the place of
// the thread that would have written there, had the buffer's swizzle been applied to the target.
#include "targets/amd/Copies.h"

#include "pipeline/analysis/Access.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/lowering/distribute/ThreadCopy.h"

#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile::amd {
namespace {

/// Which thread moves which run of a buffer.
class CopyPlan {
public:
  CopyPlan(CopyAsyncOp op, BlockShape block)
      : type(op.getBuffer().getType()), shape(type.getTile().getShape()),
        bytes(storageBytes(type.getTile())),
        run((alignedRun(op) * bytes == maxAccessBytes ? maxAccessBytes : minThreadCopyBytes) /
            bytes),
        unswizzled(swizzledLayout(shape, bytes, type.getSwizzle().value_or(0), /*flips=*/{0})),
        indexAt(type.getOffsets().inverse(shape.indexBits())) {
    LinearMap inOrder = unswizzled.inverse(shape.indexBits());
    SmallVector<Bits> threads(block.threadBits() - (block.missingWarps > 0));
    for (auto [bit, index] : llvm::enumerate(threads))
      index = run << bit <= shape.allBits() ? inOrder(run << bit) : 0;
    threads.resize(block.threadBits());
    layout = Layout(shape, LinearMap(threads), block.laneBits);
  }

  /// Takes a thread's number to that of the thread whose first run belongs in its place.
  LinearMap standIn() const {
    SmallVector<Bits> images;
    for (auto [bit, index] : llvm::enumerate(layout.threads().getImages()))
      images.push_back(Bits{1} << bit ^ shiftOf(index));
    return LinearMap(images);
  }

  /// The bits of a thread's number by which the swizzle moves the element at `index`.
  Bits shiftOf(Bits index) const {
    return layout.threads().inverse(shape.indexBits())(indexAt(unswizzled(index)) ^ index);
  }

  BufferType type;
  TileShape shape;
  unsigned bytes, run;
  LinearMap unswizzled, indexAt;
  Layout layout; ///< Without the swizzle, consecutive threads have consecutive runs.
};

} // namespace

static void copyByWaves(CopyAsyncOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  CopyPlan plan(op, d.block);
  // LLVM would not move this out of a loop.
  ArithBuilder atStart(d.thread().getDefiningOp()->getNextNode());
  Value wave = ROCDL::ReadfirstlaneOp::create(atStart, b.getI32Type(), d.thread());
  Value start =
      b.add(d.handleOf(op.getBuffer()),
            b.mul(b.apply(plan.layout.threads().then(plan.unswizzled), wave), plan.bytes));

  std::map<Bits, SmallVector<Bits>> runsByShift;
  for (Bits first : plan.layout.registers(plan.run - 1))
    runsByShift[plan.shiftOf(first)].push_back(first);
  for (const auto &[shift, runs] : runsByShift)
    d.asThread(b.bitXor(d.threadPart(plan.standIn()), shift), [&] {
      ThreadCopy copy(op, d, plan.layout);
      copy.inWholeRuns(runs, [&](Bits first) {
        Value source = copy.from.address(first), inside = copy.from.guard(first);
        Value target = d.sharedAddress(b.add(start, plan.unswizzled(first) * plan.bytes));
        copy.ifOwned(first,
                     [&] { simt::CopyOp::create(b, copy.runBytes(), source, target, inside); });
      });
    });
}

/// Queues stand at the top of the kernel.
static uint64_t numberOf(Value queue) {
  auto all = queue.getParentBlock()->getOps<QueueOp>();
  return std::distance(all.begin(), llvm::find(all, queue.getDefiningOp<QueueOp>()));
}

std::optional<LogicalResult> distributeCopies(Operation *op, Distributor &d) {
  using Result = std::optional<LogicalResult>;
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case([&](QueueOp queue) -> Result {
        if (queue.getType().getEngine() == Engine::Threads)
          return success();
        return queue.emitError() << d.target.chip.name << " has no TMA; use a queue of threads";
      })
      .Case([&](CopyAsyncOp copy) {
        return failed(checkCopy(copy)) ? failure() : (copyByWaves(copy, d), success());
      })
      .Case([&](CommitOp commit) {
        return simt::CommitOp::create(d.b, numberOf(commit.getQueue())), success();
      })
      .Case([&](AwaitOp await) {
        return simt::AwaitOp::create(d.b, await.getPending(), numberOf(await.getQueue())),
               success();
      })
      .Default(Result());
}

void copyThroughRegisters(ModuleOp module, unsigned waveSize) {
  module.walk([&](simt::CopyOp op) {
    ArithBuilder b(op);
    SmallVector<Value> zeros(op.getBytes() / 4, b.i32(0));
    auto load = simt::LoadOp::create(b, ValueRange(zeros).getTypes(), op.getSource(), op.getMask(),
                                     op.getMask() ? ValueRange(zeros) : ValueRange());
    Value lane = b.remUnsigned(gpu::ThreadIdOp::create(b, gpu::Dimension::x), waveSize);
    simt::StoreOp::create(b, movedBy(b, op.getTarget(), b.mul(lane, op.getBytes())), Value(),
                          load.getWords());
    op.erase();
  });
}

} // namespace mlir::tile::amd
