#include "pipeline/analysis/SharedMemory.h"
#include "pipeline/analysis/TensorMemory.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Loops.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Schedule.h"
#include "targets/nvidia/blackwell/Passes.h"

namespace mlir::tile {

#define GEN_PASS_DEF_ALLOCATETENSORMEMORY
#include "targets/nvidia/blackwell/Passes.h.inc"

namespace nvidia {

static SmallVector<Operation *> usersOfCells(Operation *alloc) {
  SmallVector<Operation *> users(alloc->getUsers());
  for (Operation *user : alloc->getUsers())
    if (isa<blackwell::SlotOp>(user))
      llvm::append_range(users, user->getUsers());
  return users;
}

/// Their sizes and offsets count columns.
static SmallVector<Tenant> tenantsOf(blackwell::MemoryOp memory) {
  func::FuncOp kernel = kernelOf(memory);
  Timeline timeline(kernel);
  SmallVector<Tenant> tenants;
  SmallPtrSet<Region *, 2> roles;
  kernel.walk([&](blackwell::AllocOp alloc) {
    unsigned until = timeline.end(alloc);
    for (Operation *user : usersOfCells(alloc))
      until = std::max(until, timeline.end(alloc->getBlock()->findAncestorOpInBlock(*user)));
    auto columns = int64_t(llvm::alignTo(alloc.getType().getColumns(), tensorColumnUnit));
    tenants.push_back({alloc, {columns, tensorColumnUnit}, timeline.end(alloc), until});
    roles.insert(roleAround(alloc));
  });
  // Roles run at once, so what one has freed may be in use in another.
  for (Tenant &tenant : tenants)
    if (roles.size() > 1)
      tenant.from = 0, tenant.until = timeline.length();
  return tenants;
}

/// Whether a barrier comes before `op`, with no load from tensor memory between them.
static bool followsBarrier(Operation *op) {
  do
    op = op->getPrevNode();
  while (op && !isa<BarrierOp>(op) && !containsOp(op, llvm::IsaPred<blackwell::LoadOp>));
  return isa_and_present<BarrierOp>(op);
}

/// Warps that share a quarter of the lanes may each have other cells of it in the next matrix.
static void separateReuses(ArrayRef<Tenant> tenants) {
  llvm::SetVector<Operation *> reusers;
  for (const Tenant &tenant : tenants)
    if (llvm::any_of(tenants, [&](const Tenant &other) {
          return &other != &tenant && other.offset < tenant.end() && tenant.offset < other.end();
        }))
      reusers.insert_range(usersOfCells(tenant.op));
  for (Operation *user : reusers)
    if (ArithBuilder b(user); isa<blackwell::StoreOp>(user) &&
                              blockAt(user).warpBits > warpgroupBits && !followsBarrier(user))
      BarrierOp::create(b);
}

/// Puts one at the end of every way through `block`.
static void addFrees(Block &block, blackwell::MemoryOp memory) {
  auto b = ImplicitLocOpBuilder::atBlockEnd(memory.getLoc(), &block);
  if (block.mightHaveTerminator())
    b.setInsertionPoint(block.getTerminator());
  Operation *last =
      b.getInsertionPoint() == block.begin() ? nullptr : &*std::prev(b.getInsertionPoint());
  if (!last || !containsOp(last, llvm::IsaPred<RolesOp>))
    return void(blackwell::FreeOp::create(b, memory));
  if (auto branch = dyn_cast<scf::IfOp>(last); branch && !branch.elseBlock())
    scf::IfOp::ensureTerminator(branch.getElseRegion(), b, b.getLoc());
  for (Region &region : last->getRegions())
    addFrees(region.front(), memory);
}

/// It takes a whole warp to ask for tensor memory.
static unsigned firstWholeWarp(func::FuncOp kernel) {
  unsigned first = 0;
  kernel.walk([&](RolesOp roles) {
    unsigned role = 0;
    while (role + 1 < roles.getNumRegions() && isOn(roles.getRole(role).getOneThread()))
      ++role;
    first = roles.countWarps(role);
  });
  return first;
}

/// A block that finds too few columns free waits for another to end, which may in turn be waiting
/// for it, or for its cluster. So each takes enough shared memory that no SM gets more than have
/// room.
static void keepBlocksApart(func::FuncOp kernel, int64_t columns, const Chip &chip) {
  int64_t tooMany = chip.tensorColumns / columns + 1;
  int64_t least = (chip.sharedBytes + chip.sharedReserve) / tooMany - chip.sharedReserve + 1;
  setInteger(kernel, attr::sharedBytes,
             std::max(least, getInteger(kernel, attr::sharedBytes).value_or(0)));
}

static LogicalResult allocateColumns(blackwell::MemoryOp memory, const Chip &chip) {
  func::FuncOp kernel = kernelOf(memory);
  SmallVector<Tenant> tenants = tenantsOf(memory);
  int64_t total = pack(tenants);
  if (total > chip.tensorColumns) {
    InFlightDiagnostic error = emitError(kernel.getLoc())
                               << "this kernel needs " << total << " columns of tensor memory, and "
                               << chip.name << " has " << chip.tensorColumns
                               << "; use smaller tiles";
    for (const Tenant &tenant : tenants)
      error.attachNote(tenant.op->getLoc()) << tenant.size.bytes << " columns for this product";
    return error;
  }
  for (const Tenant &tenant : tenants)
    cast<blackwell::AllocOp>(tenant.op).setColumn(tenant.offset);
  auto columns = int64_t(llvm::PowerOf2Ceil(std::max(total, tensorColumnUnit)));
  memory.setColumns(columns);
  memory.setWarp(firstWholeWarp(kernel));
  explain(kernel) << "kernel: " << columns << " of " << chip.tensorColumns
                  << " columns of tensor memory";
  separateReuses(tenants);
  addFrees(kernel.front(), memory);
  keepBlocksApart(kernel, columns, chip);
  return success();
}

} // namespace nvidia

namespace {
struct AllocateTensorMemoryPass : impl::AllocateTensorMemoryBase<AllocateTensorMemoryPass> {
  void runOnTileKernel() override {
    blackwell::MemoryOp memory = blackwell::memoryOf(getOperation());
    if (memory && !memory.getColumns() &&
        (failed(blockOf(getOperation())) ||
         failed(nvidia::allocateColumns(memory, targetOf(memory)->chip))))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::tile
