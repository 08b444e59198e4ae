// The tensor engine and wgmma reach memory through another proxy than threads do. A barrier orders
// nothing between the two, so a fence must come between a thread's access and a later one of theirs
// to the same bytes, unless both only read. Their own waits order the other direction.
#include "pipeline/analysis/Buffers.h"
#include "pipeline/analysis/SharedMemory.h"
#include "targets/nvidia/hopper/Rules.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::tile::nvidia {

void fenceSharedProxies(Distributor &d) {
  NVVM::FenceProxyOp::create(
      d.b, NVVM::ProxyKind::async_shared,
      NVVM::SharedSpaceAttr::get(d.b.getContext(), NVVM::SharedSpace::shared_cta));
}

static void fenceGlobalProxies(Distributor &d) {
  NVVM::FenceProxyOp::create(d.b, NVVM::ProxyKind::async_global, NVVM::SharedSpaceAttr());
}

static bool isBy(SharedUse::Agent agent, Operation *op) {
  return usesBuffer(op, [&](const SharedUse &use) { return use.agent == agent; });
}

static bool isByThreads(Operation *op) { return isBy(SharedUse::Threads, op); }

static bool anyAccess(ValueRange buffers, function_ref<bool(Operation *)> holds) {
  return llvm::any_of(buffers, [&](Value buffer) {
    return llvm::any_of(allocationsOf(buffer),
                        [&](AllocOp alloc) { return llvm::any_of(accessesOf(alloc), holds); });
  });
}

static bool feedsWgmma(ValueRange buffers) {
  return anyAccess(buffers, [](Operation *op) { return isBy(SharedUse::MatrixUnit, op); });
}

void publishToWgmma(ValueRange buffers, Distributor &d) {
  if (feedsWgmma(buffers))
    fenceSharedProxies(d);
}

/// Whether a buffer's whole life comes after `op`.
static bool isBornAfter(AllocOp alloc, Operation *op) {
  Operation *earlier = alloc->getBlock()->findAncestorOpInBlock(*op);
  return earlier && earlier->isBeforeInBlock(alloc) &&
         !alloc->getParentOfType<LoopLikeOpInterface>();
}

/// Whether threads may have touched the shared memory that a copy fills.
static bool sharesWithThreads(CopyAsyncOp copy, const Distributor &d) {
  SmallVector<AllocOp> filled = allocationsOf(copy.getBuffer());
  auto overlaps = [&](AllocOp other) {
    return llvm::any_of(filled, [&](AllocOp own) {
      int64_t begin = *byteOffsetOf(own), otherBegin = *byteOffsetOf(other);
      // The receivers of a channel fence their own reads.
      if ((own == other && isa<ChannelType>(copy.getQueue().getType())) || isBornAfter(other, copy))
        return false;
      return begin < otherBegin + bytesOf(other) && otherBegin < begin + bytesOf(own);
    });
  };
  return llvm::any_of(d.threadBuffers, overlaps);
}

void fenceBeforeCopy(CopyAsyncOp copy, Distributor &d) {
  if (sharesWithThreads(copy, d))
    fenceSharedProxies(d);
  if (d.order.mayFollowWrite(copy))
    fenceGlobalProxies(d);
}

/// Whether the threads' last access to shared memory before `op` was followed by a fence. Another
/// would be slow, since it waits for their atomics in global memory too.
static bool isFencedAt(Operation *op) {
  auto check = [](Operation *nested) { return WalkResult(failure(isByThreads(nested))); };
  do
    op = op->getPrevNode();
  while (op && !op->walk(check).wasInterrupted());
  auto store = dyn_cast_if_present<StoreSharedOp>(op);
  return store && feedsWgmma(store.getBuffer());
}

/// The fence is on this side of the release because the refill may come from another block.
void fenceBeforeRelease(ReleaseOp release, Distributor &d) {
  auto isTensorCopy = [](Operation *op) { return isa<CopyAsyncOp>(op) && !isByThreads(op); };
  auto isReadByThreads = [&](Operation *user) {
    auto receive = dyn_cast<ReceiveOp>(user);
    return receive && llvm::any_of(receive.getRings(), [&](Value ring) {
             return anyAccess(ring, isByThreads) && anyAccess(ring, isTensorCopy);
           });
  };
  if (llvm::any_of(release.getChannel().getUsers(), isReadByThreads) && !isFencedAt(release))
    fenceSharedProxies(d);
}

void fenceBeforeStore(StoreAsyncOp store, Distributor &d) {
  if (d.order.mayFollowThreads(store))
    fenceGlobalProxies(d);
}

} // namespace mlir::tile::nvidia
