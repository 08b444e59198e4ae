// Roles: each is a branch on the warp's number, with a named barrier and registers of its own.
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Schedule.h"
#include "targets/nvidia/hopper/Hopper.h"
#include "targets/nvidia/hopper/Rules.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile::nvidia {

/// A block has 16 named barriers. The first is its own, and the last two pass the turn.
enum NamedBarrier : uint8_t { FirstRole = 1, FirstTurn = 14 };

constexpr unsigned groupWarps = 1 << warpgroupBits, groupThreads = 128;

int64_t startingRegisters(func::FuncOp kernel) {
  return tile::startingRegisters(targetOf(kernel)->chip, threadsOf(kernel),
                                 residentBlocksOf(kernel));
}

/// setmaxnreg is for whole warpgroups, and one that asks for more than the others free waits for
/// ever.
static LogicalResult checkTrade(RolesOp op, const RegisterTrade &trade, unsigned start) {
  int64_t asked = 0;
  for (unsigned number = 0; number < op.getNumRegions(); ++number) {
    RoleAttr role = op.getRole(number);
    unsigned registers = role.getRegisters().value_or(start);
    asked += int64_t{registers} * role.countWarps();
    if (role.getRegisters() &&
        (*role.getWarps() % groupWarps || op.countWarps(number) % groupWarps))
      return op.emitError() << "role " << number << " trades registers, so its warps, and those "
                            << "before it, must be a multiple of " << groupWarps;
    if (registers % trade.unit || registers < trade.least || registers > trade.most)
      return op.emitError() << "a role's registers are a multiple of " << trade.unit << " from "
                            << trade.least << " to " << trade.most;
  }
  if (asked > int64_t{start} * op.countWarps())
    return op.emitError() << "these roles ask for more registers than the " << start
                          << " that each thread starts with; give one of them fewer";
  return success();
}

/// Each team has a barrier of its own.
static unsigned teamsBefore(RolesOp op, unsigned role) {
  return llvm::sum_of(llvm::map_range(
      llvm::seq(role), [&](unsigned number) { return op.getRole(number).countTeams(); }));
}

static LogicalResult checkRoles(RolesOp op, const Chip &chip, unsigned start) {
  if (teamsBefore(op, op.getNumRegions()) > FirstTurn - FirstRole)
    return op.emitError() << chip.name << " has barriers for " << FirstTurn - FirstRole << " roles";
  for (Region &body : op.getBodies()) {
    auto check = [&](Operation *product) -> WalkResult {
      if (startsProduct(product) && op.countWarps(body.getRegionNumber()) % groupWarps)
        return product->emitError()
               << chip.matrixInstructions.front().name.split('.').first
               << " needs its role to start at a multiple of 4 warps; put that role first";
      return WalkResult::advance();
    };
    if (body.walk(check).wasInterrupted())
      return failure();
  }
  return checkTrade(op, *chip.registerTrade, start);
}

LogicalResult distributeOp(RolesOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  unsigned start = startingRegisters(kernelOf(op));
  if (failed(checkRoles(op, d.target.chip, start)))
    return failure();

  // The last role comes first in the code. That is a producer, and all else waits for it to start.
  for (Region &body : llvm::reverse(op.getBodies())) {
    RoleAttr role = op.getRole(body.getRegionNumber());
    unsigned firstThread = op.countWarps(body.getRegionNumber()) * d.target.chip.warpSize;
    scf::IfOp branch;
    if (firstThread) {
      branch = scf::IfOp::create(b, b.le(firstThread, d.firstOfWarp()), /*withElseRegion=*/true);
      b.setInsertionPoint(branch.thenYield());
    }
    using enum NVVM::SetMaxRegisterAction;
    if (unsigned registers = role.getRegisters().value_or(start); registers != start)
      NVVM::SetMaxRegisterOp::create(b, registers, registers > start ? increase : decrease);
    if (isOn(role.getOneThread()))
      b.setInsertionPoint(scf::IfOp::create(b, b.eq(d.thread(), firstThread)).thenYield());
    bool makesCopies =
        body.walk([](CopyAsyncOp copy) { return WalkResult(failure(copy.getByThreads())); })
            .wasInterrupted();
    if (failed(d.distributeRole(body)))
      return failure();
    // A thread stays until its copies have signalled their barriers.
    if (makesCopies) {
      NVVM::CpAsyncCommitGroupOp::create(b);
      NVVM::CpAsyncWaitGroupOp::create(b, 0);
    }
    if (branch)
      b.setInsertionPoint(branch.elseYield());
  }
  return success();
}

void inLanes(Distributor &d, Value condition, function_ref<void()> build) {
  auto branch = scf::IfOp::create(d.b, condition);
  d.b.setInsertionPoint(branch.thenYield());
  build();
  // If the lanes met again only where a uniform branch ends, ptxas would take all that comes out of
  // that branch to differ between them, and would keep it out of the uniform registers.
  d.b.setInsertionPointAfter(branch);
  NVVM::SyncWarpOp::create(d.b, d.b.i32(-1));
}

void awaitRole(Distributor &d) {
  Region *role = d.currentRole();
  unsigned first =
      FirstRole + teamsBefore(cast<RolesOp>(role->getParentOp()), role->getRegionNumber());
  hopper::BarrierOp::create(d.b, d.b.add(d.team(), first), d.b.i32(d.block.threads()));
}

void distributeOp(TurnOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  bool hasTeams = teamsAt(op) > 1;
  Value own = hasTeams ? d.team() : b.divUnsigned(d.firstOfWarp(), groupThreads);
  Value threads = b.i32(int64_t{2} * (hasTeams ? d.block.threads() : groupThreads));
  if (op.getTurn() == Turn::Take) {
    hopper::BarrierOp::create(b, b.add(own, int{FirstTurn}), threads);
    for (Value channel : op.getChannels())
      takeOver(channel, d);
    return;
  }
  OpBuilder::InsertionGuard restore(b);
  if (op.getTurn() == Turn::Begin)
    b.setInsertionPoint(scf::IfOp::create(b, b.ne(own, 0)).thenYield());
  for (Value channel : op.getChannels())
    handOver(channel, d);
  NVVM::BarrierArriveOp::create(b, b.sub(FirstTurn + 1, own), threads);
}

} // namespace mlir::tile::nvidia
