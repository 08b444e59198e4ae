// Warp roles, and the queues between them.
//
// Beside the mbarrier that says when a slot is full, such a queue has one that says when every
// consumer warp has released it. Each thread keeps its own place in the queue.

#include "pipeline/analysis/Footprint.h"
#include "pipeline/ir/Annotations.h"
#include "targets/nvidia/Hopper.h"
#include "targets/nvidia/Rules.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::tile::nvidia {

/// A queue's variables. A thread is of one role, so the first two serve both.
enum Variable : uint8_t { NextSlot, Phase, OldestSlot };
/// Barrier 0 is the whole block's.
enum NamedBarrier : uint8_t { Consumers = 1, FirstTurn };

/// With the fewer, the producer of a matmul that multicasts spills 44 bytes as it finds its next
/// tile. With the more, the consumers of causal attention spill 8.
constexpr int64_t fewerProducerRegisters = 24, moreProducerRegisters = 40;
constexpr int64_t registerUnit = 8, mostRegisters = 248, groupThreads = 128;

int64_t startingRegisters(func::FuncOp kernel) {
  return targetOf(kernel)->chip.registers / (threadsOf(kernel) * residentBlocksOf(kernel)) /
         registerUnit * registerUnit;
}

LogicalResult distributeOp(RolesOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  int64_t consumers = d.block.threads(), groups = consumers / groupThreads;
  int64_t each = startingRegisters(op->getParentOfType<func::FuncOp>());
  int64_t producerRegisters =
      op->getParentOp()->hasAttr(attr::cluster) ? moreProducerRegisters : fewerProducerRegisters;
  bool movesRegisters = each < mostRegisters;
  int64_t raised = std::min(mostRegisters, (each * (groups + 1) - producerRegisters) / groups /
                                               registerUnit * registerUnit);
  auto setRegisters = [&](int64_t count, NVVM::SetMaxRegisterAction action) {
    if (movesRegisters)
      NVVM::SetMaxRegisterOp::create(b, count, action);
  };

  // The producer's code comes first, because all else waits for it to be fetched.
  auto branch = scf::IfOp::create(b, b.le(consumers, d.firstOfWarp()), /*withElseRegion=*/true);
  auto fill = [&](Region &role, Distributor::Role kind) {
    Operation *end = &*b.getInsertionPoint();
    llvm::SaveAndRestore inRole(d.role, kind);
    LogicalResult status = d.distribute(role.front());
    end->getBlock()->getOperations().splice(end->getIterator(), role.front().getOperations());
    return status;
  };
  b.setInsertionPoint(branch.elseYield());
  setRegisters(raised, NVVM::SetMaxRegisterAction::increase);
  if (failed(fill(op.getConsumers(), Distributor::Role::Consumers)))
    return failure();
  b.setInsertionPoint(branch.thenYield());
  setRegisters(producerRegisters, NVVM::SetMaxRegisterAction::decrease);
  b.setInsertionPoint(scf::IfOp::create(b, b.eq(d.thread(), consumers)).thenYield());
  return fill(op.getProducer(), Distributor::Role::Producer);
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

void awaitConsumers(Distributor &d) {
  hopper::BarrierOp::create(d.b, d.b.i32(Consumers), d.b.i32(d.block.threads()));
}

void distributeOp(TurnOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  Value group = b.divUnsigned(d.firstOfWarp(), groupThreads), threads = b.i32(2 * groupThreads);
  if (op.getTurn() == Turn::Take)
    return void(hopper::BarrierOp::create(b, b.add(group, int{FirstTurn}), threads));
  OpBuilder::InsertionGuard restore(b);
  if (op.getTurn() == Turn::Begin)
    b.setInsertionPoint(scf::IfOp::create(b, b.ne(group, 0)).thenYield());
  NVVM::BarrierArriveOp::create(b, b.sub(FirstTurn + 1, group), threads);
}

static Value load(Distributor &d, Value queue, Variable variable) {
  return LLVM::LoadOp::create(d.b, d.b.getI32Type(), d.handleOf(queue, variable));
}

static void store(Distributor &d, Value queue, Variable variable, Value value) {
  LLVM::StoreOp::create(d.b, value, d.handleOf(queue, variable));
}

/// Waits on the next slot's barrier, and moves on. A barrier that is new counts as having ended a
/// phase, which lets the producer through the first time round.
static Value takeNext(Distributor &d, TypedValue<QueueType> queue, Signal signal) {
  ArithBuilder &b = d.b;
  Value slot = load(d, queue, NextSlot), phase = load(d, queue, Phase);
  awaitPhase(d, barrierOf(d, queue, slot, signal), b.bitXor(phase, signal == Signal::Released));
  Value next = rotated(b, slot, 1, queue.getType().getSlots());
  store(d, queue, NextSlot, next);
  store(d, queue, Phase, b.bitXor(phase, b.convertUnsigned(b.eq(next, 0), b.getI32Type())));
  return slot;
}

void distributeOp(AcquireOp op, Distributor &d) {
  op.replaceAllUsesWith(takeNext(d, op.getQueue(), Signal::Released));
}

void distributeOp(ReceiveOp op, Distributor &d) {
  op.replaceAllUsesWith(takeNext(d, op.getQueue(), Signal::Filled));
}

/// Lane n of each warp tells block n.
void distributeOp(ReleaseOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  QueueType type = op.getQueue().getType();
  Value slot = load(d, op.getQueue(), OldestSlot), next = rotated(b, slot, 1, type.getSlots());
  store(d, op.getQueue(), OldestSlot,
        op.getCondition() ? b.select(op.getCondition(), next, slot) : next);
  Value barrier = barrierOf(d, op.getQueue(), slot, Signal::Released),
        lane = b.bitAnd(d.thread(), d.target.chip.warpSize - 1);
  fenceBeforeRelease(op, d);
  NVVM::SyncWarpOp::create(b, b.i32(-1));
  if (type.getBlocks() > 1)
    barrier = NVVM::MapaOp::create(b, clusterPointer(b.getContext()), barrier,
                                   b.bitAnd(lane, type.getBlocks() - 1));
  inLanes(d, b.both(op.getCondition(), b.lt(lane, type.getBlocks())),
          [&] { NVVM::MBarrierArriveOp::create(b, Type(), barrier, Value()); });
}

} // namespace mlir::tile::nvidia
