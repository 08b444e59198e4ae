// The tensor engine and wgmma reach memory through another proxy than threads do. A barrier orders
// nothing between the two, so a fence must come between a thread's access and a later one of theirs
// to the same bytes, unless both only read. Their own waits order the other direction.
#include "pipeline/analysis/Buffers.h"
#include "pipeline/analysis/Footprint.h"
#include "pipeline/analysis/Order.h"
#include "targets/nvidia/Rules.h"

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

static bool isTensorCopy(Operation *op) {
  auto copy = dyn_cast<CopyAsyncOp>(op);
  return copy && copy.getQueue().getType().getEngine() == Engine::Tensor;
}

/// Of an op that takes a buffer. One that is not known to stay clear of it counts.
static bool isByThreads(Operation *access) {
  return !isTensorCopy(access) &&
         !isa<MmaAsyncOp, MmaWaitOp, AwaitOp, AwaitStoresOp, ReceiveOp>(access);
}

static bool anyAccess(ValueRange buffers, function_ref<bool(Operation *)> holds) {
  return llvm::any_of(buffers, [&](Value buffer) {
    return llvm::any_of(allocationsOf(buffer),
                        [&](AllocOp alloc) { return llvm::any_of(accessesOf(alloc), holds); });
  });
}

void publishToWgmma(ValueRange buffers, Distributor &d) {
  if (anyAccess(buffers, llvm::IsaPred<MmaAsyncOp>))
    fenceSharedProxies(d);
}

/// Whether threads touch, at some time, the shared memory that a copy fills.
static bool sharesWithThreads(CopyAsyncOp copy) {
  auto overlaps = [&](AllocOp other) {
    return llvm::any_of(allocationsOf(copy.getBuffer()), [&](AllocOp own) {
      int64_t begin = *byteOffsetOf(own), otherBegin = *byteOffsetOf(other);
      return begin < otherBegin + footprintOf(other.getType()) &&
             otherBegin < begin + footprintOf(own.getType());
    });
  };
  auto check = [&](AllocOp other) {
    return WalkResult(failure(overlaps(other) && anyAccess(other.getResult(), isByThreads)));
  };
  return copy->getParentOfType<func::FuncOp>().walk(check).wasInterrupted();
}

void fenceBeforeCopy(CopyAsyncOp copy, Distributor &d) {
  // A producer's buffers are its own for the whole kernel, and its consumers fence their reads.
  // It makes no copy that may follow a write.
  if (d.role == Distributor::Role::Producer)
    return;
  if (sharesWithThreads(copy))
    fenceSharedProxies(d);
  if (mayFollowWrite(copy))
    fenceGlobalProxies(d);
}

/// The fence is on this side of the release because the refill may come from another block.
void fenceBeforeRelease(ReleaseOp release, Distributor &d) {
  auto isReadByThreads = [](Operation *user) {
    auto receive = dyn_cast<ReceiveOp>(user);
    return receive && anyAccess(receive.getRings(), isByThreads);
  };
  if (llvm::any_of(release.getQueue().getUsers(), isReadByThreads))
    fenceSharedProxies(d);
}

void fenceBeforeStore(StoreAsyncOp store, Distributor &d) {
  if (mayFollow(store, [](AccessOpInterface other) {
        return !isTensorCopy(other) && !isa<StoreAsyncOp>(other);
      }))
    fenceGlobalProxies(d);
}

} // namespace mlir::tile::nvidia
