#include "pipeline/analysis/Buffers.h"
#include "pipeline/analysis/SharedMemory.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Target.h"
#include "pipeline/transforms/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ALLOCATESHARED
#include "pipeline/transforms/Passes.h.inc"

/// Reusing memory costs a barrier, so the first few small buffers keep theirs to the end.
constexpr int64_t smallBufferBytes = 256;
constexpr int64_t maxKeptBytes = 2048;

static LogicalResult checkLifetimes(func::FuncOp kernel) {
  auto isSignal = llvm::IsaPred<QueueType, ChannelType>;
  auto check = [&](Operation *op) -> WalkResult {
    if (llvm::any_of(op->getResultTypes(), isSignal) && !isa<SharedOwnerOpInterface>(op))
      return op->emitError(
          "a queue or a channel cannot pass through this op; pass a slot's number instead");
    if (llvm::any_of(op->getResultTypes(), isSignal) && op->getParentOp() != kernel)
      return op->emitError("a queue or a channel must stand before the grid");
    if (op->hasTrait<OpTrait::IsTerminator>())
      for (Value buffer : llvm::make_filter_range(op->getOperands(), isBuffer))
        for (AllocOp alloc : allocationsOf(buffer))
          if (op->getParentOp()->isAncestor(alloc))
            return alloc.emitError(
                "this buffer leaves the region that allocates it; allocate it before that");
    return WalkResult::advance();
  };
  return failure(kernel.walk(check).wasInterrupted());
}

/// Packs for few barriers if that is within `limit`. Otherwise it packs as `expose-scratch` did
/// when it sized each scratch buffer.
static int64_t place(SmallVector<Tenant> &tenants, const Timeline &timeline, int64_t limit) {
  SmallVector<Tenant> tight = tenants;
  int64_t keptBytes = 0;
  for (Tenant &tenant : tenants) {
    bool isSmall = isa<AllocOp>(tenant.op) && tenant.size.bytes <= smallBufferBytes;
    keptBytes += isSmall ? tenant.size.bytes : 0;
    if (isSmall && keptBytes <= maxKeptBytes)
      tenant.until = timeline.length();
  }
  int64_t total = pack(tenants);
  if (total <= limit)
    return total;
  for (Tenant &tenant : tight)
    tenant.goesLast = llvm::any_of(tenant.op->getUsers(), llvm::IsaPred<ConvertLayoutOp>);
  int64_t least = pack(tight);
  if (least < total)
    tenants = std::move(tight);
  return std::min(total, least);
}

static unsigned slotsOf(const Tenant &tenant) {
  return isa<AllocOp>(tenant.op) ? cast<AllocOp>(tenant.op).getType().getSlots() : 1;
}

/// The greatest depth of `loop` with which all would fit, or 0.
static unsigned depthThatFits(SmallVector<Tenant> tenants, LocationAttr loop, unsigned depth,
                              const Chip &chip) {
  while (--depth) {
    for (Tenant &tenant : tenants)
      if (attr::ringOf.on(tenant.op) == loop)
        tenant.size.bytes =
            cast<AllocOp>(tenant.op).getType().getSlotBytes() * std::min(depth, slotsOf(tenant));
    if (pack(tenants) <= chip.sharedBytes)
      break;
  }
  return depth;
}

static void reportOverflow(func::FuncOp kernel, SmallVector<Tenant> tenants, int64_t total,
                           const Chip &chip) {
  const Tenant &highest = *llvm::max_element(
      tenants, [](const Tenant &x, const Tenant &y) { return x.end() < y.end(); });
  auto crowd = llvm::filter_to_vector(tenants, [&](const Tenant &one) {
    return isa<AllocOp, MemoryOp>(one.op) && one.meets(highest);
  });
  llvm::sort(crowd, [](const Tenant &x, const Tenant &y) { return x.from < y.from; });
  LocationAttr loop;
  unsigned depth = 1;
  for (const Tenant &tenant : crowd)
    if (auto ordering = attr::ringOf.on(tenant.op); ordering && slotsOf(tenant) > depth)
      loop = ordering, depth = slotsOf(tenant);

  Location where = loop ? Location(loop) : kernel.getLoc();
  InFlightDiagnostic error = emitError(where) << (loop ? "this loop needs " : "this kernel needs ")
                                              << total << " bytes of shared memory, and "
                                              << chip.name << " has " << chip.sharedBytes;
  for (const Tenant &tenant : crowd)
    error.attachNote(tenant.op->getLoc())
        << slotsOf(tenant) << (slotsOf(tenant) == 1 ? " buffer of " : " buffers of ")
        << tenant.size.bytes / slotsOf(tenant) << " bytes for this "
        << (isa<MemoryOp>(tenant.op) ? "memref" : "tile");
  if (unsigned fits = depthThatFits(tenants, loop, depth, chip))
    error.attachNote(where) << "tile.stages = " << fits
                            << " fits, as does a schedule of as many stages, or \"auto\"";
  else
    error.attachNote(where) << "use smaller " << (isThreadKernel(kernel) ? "memrefs" : "tiles");
}

namespace {
struct AllocateSharedPass : impl::AllocateSharedBase<AllocateSharedPass> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    const Target *target = targetOf(kernel);
    if (!target || failed(checkLifetimes(kernel)))
      return signalPassFailure();
    const Chip &chip = target->chip;
    Timeline timeline(kernel);
    SmallVector<Tenant> tenants = tenantsOf(kernel, timeline);
    int64_t total = place(tenants, timeline, sharedLimitOf(kernel));
    if (total > chip.sharedBytes) {
      reportOverflow(kernel, tenants, total, chip);
      return signalPassFailure();
    }
    for (const Tenant &tenant : tenants)
      cast<SharedOwnerOpInterface>(tenant.op).setByteOffset(tenant.offset);
    setInteger(kernel, attr::sharedBytes, total);
  }
};
} // namespace
} // namespace mlir::tile
