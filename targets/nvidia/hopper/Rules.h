// The distribution rules that use Hopper's own instructions.
#pragma once

#include "targets/nvidia/common/Rules.h"

namespace mlir::tile::nvidia {

// Wgmma.cpp
LogicalResult distributeOp(MmaAsyncOp op, Distributor &d);
void distributeOp(MmaWaitOp op, Distributor &d);

// ProxyFences.cpp
/// Orders this thread's accesses to shared memory before those of the tensor engine and wgmma.
void fenceSharedProxies(Distributor &d);
/// Lets wgmma see what this thread has just written to `buffers`, if it reads any of them.
void publishToWgmma(ValueRange buffers, Distributor &d);
/// For the thread that starts a tensor copy, after the barrier that frees its buffer.
void fenceBeforeCopy(CopyAsyncOp copy, Distributor &d);
/// For each consumer, before it lets the producer refill a slot.
void fenceBeforeRelease(ReleaseOp release, Distributor &d);
/// For the threads that start a tensor store, if threads have read what it may overwrite.
void fenceBeforeStore(StoreAsyncOp store, Distributor &d);

// Channels.cpp
void distributeOp(ChannelOp op, Distributor &d);
void distributeOp(AcquireOp op, Distributor &d);
void distributeOp(SendOp op, Distributor &d);
void distributeOp(ReceiveOp op, Distributor &d);
void distributeOp(ReleaseOp op, Distributor &d);
/// Moves on past the slot that `op` releases, and gives the barrier that is to hear of it.
Value passOldestSlot(ReleaseOp op, Distributor &d);
/// A team leaves its place in a channel for the other, which goes on from there after a barrier.
void handOver(Value channel, Distributor &d);
void takeOver(Value channel, Distributor &d);

// Roles.cpp
/// The most registers that each thread of a kernel can have before any move between roles.
int64_t startingRegisters(func::FuncOp kernel);
LogicalResult distributeOp(RolesOp op, Distributor &d);
void distributeOp(TurnOp op, Distributor &d);
void awaitRole(Distributor &d);
/// Puts what `build` makes where only some lanes run it. The warp then meets again.
void inLanes(Distributor &d, Value condition, function_ref<void()> build);

// Clusters.cpp
/// Waits for all threads of the cluster that have not ended, and orders their accesses to memory.
void awaitCluster(ArithBuilder &b);
/// The same place in the shared memory of another block.
Value addressInBlock(ArithBuilder &b, Value address, Value rank);
/// For a kernel whose clusters are pairs: 0 or 1, as an i32.
Value rankInPair(ArithBuilder &b);
LogicalResult distributeOp(ClusterSumOp op, Distributor &d);
LogicalResult distributeOp(ClusterGatherOp op, Distributor &d);
/// For one that the whole cluster meets at.
LogicalResult distributeOp(BarrierOp op, Distributor &d);

// TensorStores.cpp
void distributeOp(StoreAsyncOp op, Distributor &d);
void distributeOp(AwaitStoresOp op, Distributor &d);

// TensorCopies.cpp
enum class Signal : uint8_t { Filled, Released };
/// Of a tensor queue or a channel.
Value barrierOf(Distributor &d, Value signals, Value slot, Signal signal = Signal::Filled);
/// How many arrivals end a phase of each barrier of a slot. A barrier with none does not exist.
struct Arrivals {
  unsigned fill, release = 0;
};
/// Also gives each thread variables of these types, all zero, as the handle of `signals`.
void setUpBarriers(Distributor &d, Value signals, unsigned slots, Arrivals arrivals,
                   TypeRange state);
/// Waits for the end of the phase of this parity.
void awaitPhase(Distributor &d, Value barrier, Value parity);
Type clusterPointer(MLIRContext *context);

/// An access's tile, as the tensor engine finds it.
class TensorWindow {
public:
  TensorWindow(Distributor &d, AccessOpInterface access, const TileShape &box, unsigned swizzle);
  /// The coordinates of the box that starts at this place in the tile, innermost first.
  SmallVector<Value> at(Term row, Term column);

  Value map, exists;

private:
  ArithBuilder &b;
  SmallVector<Value> start;
  int64_t rowDim;
};

LogicalResult distributeOp(QueueOp op, Distributor &d);
/// How far a copy's instruction can reach.
enum class CopyReach : uint8_t {
  Block,
  Cluster,
  Pair, ///< Both blocks of a pair make such a copy, and the first block's barrier counts them.
};
LogicalResult distributeOp(CopyAsyncOp op, Distributor &d, CopyReach reach);
LogicalResult distributeOp(CommitOp op, Distributor &d);
void distributeOp(AwaitOp op, Distributor &d);

} // namespace mlir::tile::nvidia
