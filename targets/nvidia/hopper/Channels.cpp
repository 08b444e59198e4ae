// Channels. Each slot has an mbarrier that says when it is full, and one that says when every
// receiving warp has released it. Each thread keeps its own place in the ring.
#include "pipeline/analysis/SharedMemory.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/ir/Simt.h"
#include "targets/nvidia/hopper/Rules.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::tile::nvidia {

/// A channel's variables. A thread either sends or receives, so the first two serve both.
enum Variable : uint8_t { NextSlot, Phase, OldestSlot, VariableCount };

/// The warps of the roles that have an op of this kind on the channel. Each arrives once.
template <typename Op>
static unsigned warpsThat(ChannelOp channel) {
  SmallPtrSet<Region *, 2> roles;
  unsigned warps = 0;
  for (Operation *user : channel->getUsers())
    if (isa<Op>(user) && roles.insert(roleAround(user)).second)
      warps += blockAt(user).warps();
  return std::max(warps, 1U);
}

void distributeOp(ChannelOp op, Distributor &d) {
  ChannelType type = op.getType();
  setUpBarriers(d, op, type.getSlots(),
                {warpsThat<SendOp>(op), type.getBlocks() * warpsThat<ReceiveOp>(op)},
                SmallVector<Type>(VariableCount, d.b.getI32Type()));
}

static Value load(Distributor &d, Value channel, Variable variable) {
  return LLVM::LoadOp::create(d.b, d.b.getI32Type(), d.handleOf(channel, variable));
}

static void store(Distributor &d, Value channel, Variable variable, Value value) {
  LLVM::StoreOp::create(d.b, value, d.handleOf(channel, variable));
}

/// Waits on the next slot's barrier, and moves on. A barrier that is new counts as having ended a
/// phase, which lets the producer through the first time round.
static Value takeNext(Distributor &d, TypedValue<ChannelType> channel, Signal signal) {
  ArithBuilder &b = d.b;
  Value slot = load(d, channel, NextSlot), phase = load(d, channel, Phase);
  awaitPhase(d, barrierOf(d, channel, slot, signal), b.bitXor(phase, signal == Signal::Released));
  Value next = rotated(b, slot, 1, channel.getType().getSlots());
  store(d, channel, NextSlot, next);
  store(d, channel, Phase, b.bitXor(phase, b.convertUnsigned(b.eq(next, 0), b.getI32Type())));
  return slot;
}

void distributeOp(AcquireOp op, Distributor &d) {
  op.replaceAllUsesWith(takeNext(d, op.getChannel(), Signal::Released));
}

void distributeOp(SendOp op, Distributor &d) {
  Value barrier = barrierOf(d, op.getChannel(), op.getSlot());
  // This adds an arrival to those that the phase awaits, and makes it when the copies have landed.
  if (op.getChannel().getDefiningOp<ChannelOp>().isFilledByThreads())
    NVVM::CpAsyncMBarrierArriveOp::create(d.b, barrier, /*noinc=*/false);
  auto arrive = [&] { NVVM::MBarrierArriveOp::create(d.b, Type(), barrier, Value()); };
  if (d.isOneThread())
    return arrive();
  NVVM::SyncWarpOp::create(d.b, d.b.i32(-1));
  inLanes(d, d.b.eq(d.b.bitAnd(d.thread(), d.target.chip.warpSize - 1), 0), arrive);
}

void distributeOp(ReceiveOp op, Distributor &d) {
  op.replaceAllUsesWith(takeNext(d, op.getChannel(), Signal::Filled));
  if (op.getChannel().getDefiningOp<ChannelOp>().isFilledByThreads())
    publishToWgmma(op.getRings(), d);
}

/// The word, after the channel's barriers, in which a team finds its slot and phase.
static Value placeOfTeam(Distributor &d, Value channel, Value team) {
  Operation *op = channel.getDefiningOp();
  return d.sharedAddress(
      d.b.add(d.b.mul(team, 4), *byteOffsetOf(op) + bytesOf(op) - mbarrierBytes));
}

void handOver(Value channel, Distributor &d) {
  ArithBuilder &b = d.b;
  Value place = b.add(b.mul(load(d, channel, NextSlot), 2), load(d, channel, Phase));
  simt::StoreOp::create(b, placeOfTeam(d, channel, b.bitXor(d.team(), 1)), b.eq(d.thread(), 0),
                        place);
}

void takeOver(Value channel, Distributor &d) {
  ArithBuilder &b = d.b;
  Value place = simt::LoadOp::create(b, b.getI32Type(), placeOfTeam(d, channel, d.team()), Value(),
                                     ValueRange())
                    .getWords()[0];
  // So ptxas knows that the lanes agree, and keeps the descriptors in uniform registers.
  place = d.shuffle(place, b.i32(0), gpu::ShuffleMode::IDX);
  for (Variable variable : {NextSlot, OldestSlot})
    store(d, channel, variable, b.shiftRightUnsigned(place, 1));
  store(d, channel, Phase, b.bitAnd(place, 1));
}

Value passOldestSlot(ReleaseOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  Value slot = load(d, op.getChannel(), OldestSlot),
        next = rotated(b, slot, 1, op.getChannel().getType().getSlots());
  store(d, op.getChannel(), OldestSlot,
        op.getCondition() ? b.select(op.getCondition(), next, slot) : next);
  return barrierOf(d, op.getChannel(), slot, Signal::Released);
}

/// Lane n of each warp tells block n.
void distributeOp(ReleaseOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  ChannelType type = op.getChannel().getType();
  Value barrier = passOldestSlot(op, d), lane = b.bitAnd(d.thread(), d.target.chip.warpSize - 1);
  fenceBeforeRelease(op, d);
  NVVM::SyncWarpOp::create(b, b.i32(-1));
  if (type.getBlocks() > 1)
    barrier = addressInBlock(b, barrier, b.bitAnd(lane, type.getBlocks() - 1));
  inLanes(d, b.both(op.getCondition(), b.lt(lane, type.getBlocks())),
          [&] { NVVM::MBarrierArriveOp::create(b, Type(), barrier, Value()); });
}

} // namespace mlir::tile::nvidia
