#include "pipeline/analysis/Buffers.h"
#include "pipeline/analysis/Footprint.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Target.h"
#include "pipeline/transforms/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ALLOCATESHARED
#include "pipeline/transforms/Passes.h.inc"

/// Reusing memory costs a barrier, so the first few small buffers keep theirs to the end.
constexpr int64_t smallBufferBytes = 256;
constexpr int64_t maxKeptBytes = 2048;

namespace {
struct Tenant {
  Operation *op;
  int64_t bytes, alignment;
  unsigned from, until; ///< Its lifetime, in the numbering of the kernel's ops.
  int64_t offset = 0;

  int64_t end() const { return offset + bytes; }
  bool meets(const Tenant &other) const { return from <= other.until && other.from <= until; }
};

/// Finds each buffer's lifetime: up to its last use, or the end of the loop around that.
class Lifetimes {
public:
  explicit Lifetimes(func::FuncOp kernel) : kernel(kernel) {
    kernel.walk([&](Operation *op) { ends[op] = ends.size(); });
  }

  FailureOr<SmallVector<Tenant>> find() {
    SmallVector<Tenant> tenants;
    int64_t keptBytes = 0;
    WalkResult walk = kernel.walk([&](Operation *op) -> WalkResult {
      if (!isa<QueueOp>(op) && llvm::any_of(op->getResultTypes(), llvm::IsaPred<QueueType>))
        return op->emitError("a queue cannot pass through this op; pass a slot's number instead");
      if (op->hasTrait<OpTrait::IsTerminator>())
        for (Value buffer : llvm::make_filter_range(op->getOperands(), isBuffer))
          for (AllocOp alloc : allocationsOf(buffer))
            if (op->getParentOp()->isAncestor(alloc))
              return alloc.emitError(
                  "this buffer leaves the region that allocates it; allocate it before that");
      if (isa<QueueOp>(op) && op->getParentOp() != kernel)
        return op->emitError("a queue must stand before the grid");
      if (isa<QueueOp>(op))
        tenants.push_back(
            {op, footprintOf(op->getResult(0).getType()), queueSlotBytes, 0, ends[kernel]});
      if (auto own = dyn_cast<MemoryOp>(op);
          own && own.getSpace() == Space::Shared && !own.getLength())
        tenants.push_back({op, own.getStaticBytes(), int64_t(own.getAlignment()), 0, ends[kernel]});
      if (auto alloc = dyn_cast<AllocOp>(op)) {
        int64_t bytes = footprintOf(alloc.getType());
        bool kept = bytes <= smallBufferBytes && (keptBytes += bytes) <= maxKeptBytes;
        tenants.push_back({op, bytes, alloc.getType().getAlignment(), ends[op],
                           kept ? ends[kernel] : lastUse(alloc)});
      }
      return WalkResult::advance();
    });
    if (walk.wasInterrupted())
      return failure();
    return tenants;
  }

private:
  unsigned lastUse(AllocOp alloc) {
    unsigned last = ends[alloc];
    for (Operation *access : accessesOf(alloc))
      last = std::max(last, ends[alloc->getBlock()->findAncestorOpInBlock(*access)]);
    return last;
  }

  func::FuncOp kernel;
  DenseMap<Operation *, unsigned> ends; ///< Each op's number, in post-order.
};
} // namespace

/// Gives each tenant, the largest first, the lowest place that is free for all its life.
static int64_t place(MutableArrayRef<Tenant> tenants) {
  llvm::stable_sort(tenants, [](const Tenant &x, const Tenant &y) { return x.bytes > y.bytes; });
  int64_t total = 0;
  for (auto [placed, tenant] : llvm::enumerate(tenants)) {
    tenant.offset = 0;
    auto neighbours = llvm::filter_to_vector(
        tenants.take_front(placed), [&](const Tenant &other) { return tenant.meets(other); });
    llvm::sort(neighbours, [](const Tenant &x, const Tenant &y) { return x.offset < y.offset; });
    for (const Tenant &other : neighbours)
      if (other.offset < tenant.end() && tenant.offset < other.end())
        tenant.offset = int64_t(llvm::alignTo(other.end(), tenant.alignment));
    total = std::max(total, tenant.end());
  }
  return total;
}

static unsigned slotsOf(const Tenant &tenant) {
  return isa<AllocOp>(tenant.op) ? cast<AllocOp>(tenant.op).getType().getSlots() : 1;
}

/// The greatest depth of `loop` with which all would fit, or 0.
static unsigned depthThatFits(SmallVector<Tenant> tenants, LocationAttr loop, unsigned depth,
                              const Chip &chip) {
  while (--depth) {
    for (Tenant &tenant : tenants)
      if (tenant.op->getAttr(attr::orderedBy) == loop)
        tenant.bytes =
            cast<AllocOp>(tenant.op).getType().getSlotBytes() * std::min(depth, slotsOf(tenant));
    if (place(tenants) <= chip.sharedBytes)
      break;
  }
  return depth;
}

static void reportOverflow(func::FuncOp kernel, SmallVector<Tenant> tenants, int64_t total,
                           const Chip &chip) {
  const Tenant &highest = *llvm::max_element(
      tenants, [](const Tenant &x, const Tenant &y) { return x.end() < y.end(); });
  auto crowd = llvm::filter_to_vector(
      tenants, [&](const Tenant &one) { return !isa<QueueOp>(one.op) && one.meets(highest); });
  llvm::sort(crowd, [](const Tenant &x, const Tenant &y) { return x.from < y.from; });
  LocationAttr loop;
  unsigned depth = 1, autoDepth = 1;
  for (const Tenant &tenant : crowd)
    if (auto ordering = tenant.op->getAttrOfType<LocationAttr>(attr::orderedBy);
        ordering && slotsOf(tenant) > depth)
      loop = ordering, depth = slotsOf(tenant);
  for (const Tenant &tenant : tenants)
    autoDepth = std::max(autoDepth, tenant.op->hasAttr(attr::chosenFor) ? slotsOf(tenant) : 1);
  // Roles, stores through the tensor engine and large scratch go before the last spare buffer does.
  auto isLargeScratch = [&](const Tenant &one) {
    return one.bytes > frugalScratchBytes(chip) && !kernel->hasAttr(attr::frugal) &&
           llvm::any_of(one.op->getUsers(), llvm::IsaPred<ConvertLayoutOp>);
  };
  bool isLavish =
      llvm::any_of(crowd, isLargeScratch) ||
      kernel.walk([](Operation *op) { return WalkResult(failure(isa<RolesOp, StoreAsyncOp>(op))); })
          .wasInterrupted();
  if (autoDepth > (isLavish ? 2 : 1))
    setInteger(kernel, attr::retryStages, autoDepth - 1);
  else if (isLavish)
    kernel->setAttr(attr::retryFrugal, UnitAttr::get(kernel.getContext()));

  Location where = loop ? Location(loop) : kernel.getLoc();
  InFlightDiagnostic error = emitError(where) << (loop ? "this loop needs " : "this kernel needs ")
                                              << total << " bytes of shared memory, and "
                                              << chip.name << " has " << chip.sharedBytes;
  for (const Tenant &tenant : crowd)
    error.attachNote(tenant.op->getLoc())
        << slotsOf(tenant) << (slotsOf(tenant) == 1 ? " buffer of " : " buffers of ")
        << tenant.bytes / slotsOf(tenant) << " bytes for this "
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
    FailureOr<SmallVector<Tenant>> tenants = Lifetimes(kernel).find();
    if (!target || failed(tenants))
      return signalPassFailure();
    int64_t total = place(*tenants);
    if (total > target->chip.sharedBytes) {
      reportOverflow(kernel, *tenants, total, target->chip);
      return signalPassFailure();
    }
    for (const Tenant &tenant : *tenants)
      llvm::TypeSwitch<Operation *>(tenant.op).Case<AllocOp, QueueOp, MemoryOp>(
          [&](auto op) { op.setByteOffset(tenant.offset); });
    setInteger(kernel, attr::sharedBytes, total);
  }
};
} // namespace
} // namespace mlir::tile
