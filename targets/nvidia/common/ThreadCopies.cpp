// cp.async: copies to shared memory that every thread makes in the background.
#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/lowering/distribute/ThreadCopy.h"
#include "targets/nvidia/common/Rules.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile::nvidia {

namespace {
struct Copier : ThreadCopy {
  using ThreadCopy::ThreadCopy;

  /// What a copy does not read of a run, it fills with zeros.
  void copyBox() {
    unsigned dim = *contiguousDim(op);
    for (Bits first : firsts()) {
      Value readBytes = b.mul(b.clamp(from.bounds.roomAlong(first, dim), 0, runElements()),
                              storageBytes(op.getTileType()));
      if (Value inside = from.bounds.containsAcross(first, dim))
        readBytes = b.select(inside, readBytes, 0);
      start(first, readBytes);
    }
  }

  void gather() {
    inWholeRuns(firsts(), [&](Bits first) {
      Value guard = from.guard(first);
      start(first, guard ? b.select(guard, b.i32(runBytes()), 0) : Value());
    });
  }

  void start(Bits first, Value readBytes) {
    Value source = from.address(first), target = to.address(first);
    auto cache = runBytes() == maxAccessBytes ? NVVM::LoadCacheModifierKind::CG
                                              : NVVM::LoadCacheModifierKind::CA;
    ifOwned(first,
            [&] { NVVM::CpAsyncOp::create(b, target, source, runBytes(), cache, readBytes); });
  }
};
} // namespace

LogicalResult copyByThreads(CopyAsyncOp op, Distributor &d) {
  if (failed(checkCopy(op)))
    return failure();
  if (Value leading = leadingOperand(op))
    Copier(op, d, d.layoutOf(leading)).gather();
  else
    Copier(op, d, coalescedLayout(op, d.block, alignedRun(op))).copyBox();
  return success();
}

void signalThreadCopies(CommitOp, Distributor &d) { NVVM::CpAsyncCommitGroupOp::create(d.b); }

void signalThreadCopies(AwaitOp op, Distributor &d) {
  NVVM::CpAsyncWaitGroupOp::create(d.b, op.getPending());
}

void prefetchLines(PrefetchOp op, Distributor &d) {
  constexpr int64_t lineBytes = 128;
  ArithBuilder &b = d.b;
  OpBuilder::InsertionGuard restore(b);
  auto view = op.getMemref().getDefiningOp<ViewOp>();
  int64_t bytes = storageBytes(view.getType()), perLine = lineBytes / bytes;
  Value first = view.getOffset();
  for (auto [index, stride] : llvm::zip(op.getIndices(), view.getStrides()))
    first = b.add(first, b.mul(index, stride));
  Value own = b.mul(b.convertUnsigned(d.thread(), b.getIndexType()), perLine);
  auto loop = scf::ForOp::create(b, own, op.getCount(), b.index(perLine * d.block.threads()));
  b.setInsertionPointToStart(loop.getBody());
  Value address = movedBy(b, pointerTo(b, view.getArgument()),
                          b.mul(b.add(first, loop.getInductionVar()), bytes));
  NVVM::PrefetchOp::create(
      b, NVVM::PrefetchCacheLevelAttr::get(b.getContext(), NVVM::PrefetchCacheLevel::L2), nullptr,
      address, Value());
}

} // namespace mlir::tile::nvidia
