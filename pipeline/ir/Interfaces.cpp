// What each op does to shared memory, and how much of it each takes.
#include "pipeline/ir/Tile.h"
#include "pipeline/layout/SharedLayout.h"

namespace mlir::tile {

using Uses = SmallVector<SharedUse>;
using enum SharedUse::Kind;
using enum SharedUse::Agent;
using enum SharedUse::Span;

static Uses ofEachBuffer(ValueRange values, SharedUse use) {
  Uses uses;
  for (Value value : values)
    if (use.object = value; isa<BufferType>(value.getType()))
      uses.push_back(use);
  return uses;
}

static SharedUse::Agent agentOf(Engine engine) {
  return engine == Engine::Tensor ? TensorEngine : Threads;
}

Uses sharedUsesOf(Operation *op) {
  if (auto user = dyn_cast<SharedUserOpInterface>(op))
    return user.getSharedUses();
  bool onlyPasses = op->getNumRegions() || isMemoryEffectFree(op);
  return onlyPasses ? Uses() : ofEachBuffer(op->getOperands(), {{}, Write});
}

bool usesBuffer(Operation *op, function_ref<bool(const SharedUse &)> holds) {
  return llvm::any_of(sharedUsesOf(op), [&](const SharedUse &use) {
    return isa<BufferType>(use.object.getType()) && holds(use);
  });
}

bool startsProduct(Operation *op) {
  return usesBuffer(op, [](const SharedUse &x) { return x.agent == MatrixUnit && x.beginsHere(); });
}

Uses StoreSharedOp::getSharedUses() { return {{getBuffer(), Write}}; }
Uses LoadSharedOp::getSharedUses() { return {{getBuffer(), Read}}; }
Uses GatherSharedOp::getSharedUses() { return {{getBuffer(), Read}}; }

Uses ClusterSumOp::getSharedUses() { return ofEachBuffer(getBuffers(), {{}, Write}); }
bool ClusterSumOp::synchronizes() { return true; }

Uses ClusterGatherOp::getSharedUses() {
  Uses uses = ofEachBuffer(getBuffers(), {{}, Read});
  uses.append(ofEachBuffer(getBuffers(), {{}, Write, Threads, Arrives}));
  return uses;
}

Uses BarrierOp::getSharedUses() { return {}; }
bool BarrierOp::synchronizes() { return true; }

Uses FenceOp::getSharedUses() { return {}; }
bool FenceOp::synchronizes() { return true; }

Uses ConvertLayoutOp::getSharedUses() {
  Value scratch = getScratch();
  return scratch ? Uses{{scratch, Write, Threads, Starts}, {scratch, Read, Threads, Ends}} : Uses();
}
bool ConvertLayoutOp::synchronizes() { return bool(getScratch()); }

Engine CopyAsyncOp::getEngine() {
  auto queue = dyn_cast<QueueType>(getQueue().getType());
  return queue ? queue.getEngine() : getByThreads() ? Engine::Threads : Engine::Tensor;
}

Uses CopyAsyncOp::getSharedUses() {
  Uses uses{{getBuffer(), Write, agentOf(getEngine()), Starts}};
  if (isa<QueueType>(getQueue().getType()))
    uses.push_back({getQueue(), Write, agentOf(getEngine()), Starts});
  return uses;
}

Uses CommitOp::getSharedUses() {
  return {{getQueue(), Write, agentOf(getQueue().getType().getEngine()), Starts}};
}

Uses AwaitOp::getSharedUses() {
  if (getQueue().getType().getEngine() == Engine::Threads)
    return ofEachBuffer(getBuffers(), {{}, Write, Threads, Ends});
  Uses uses = ofEachBuffer(getBuffers(), {{}, Write, TensorEngine, Arrives});
  uses.push_back({getQueue(), Read, TensorEngine, Ends});
  return uses;
}

Uses ReceiveOp::getSharedUses() {
  return ofEachBuffer(getRings(), {{}, Write, TensorEngine, Arrives});
}

// Each warp fills its own rows of the scratch, and so needs no barrier for that.
Uses StoreAsyncOp::getSharedUses() { return {{getScratch(), Read, TensorEngine, Starts}}; }
Uses AwaitStoresOp::getSharedUses() { return {{getScratch(), Read, TensorEngine, Ends}}; }

Uses MmaAsyncOp::getSharedUses() { return ofEachBuffer(getOperands(), {{}, Read, MatrixUnit}); }
Uses MmaWaitOp::getSharedUses() { return ofEachBuffer(getBuffers(), {{}, Read, MatrixUnit, Ends}); }

std::optional<Footprint> AllocOp::getFootprint() {
  BufferType type = getType();
  // Until it has a swizzle, a buffer counts with the one that it is likeliest to get.
  if (!type.getSwizzle())
    type = BufferType::get(type.getTile(), type.getSlots(),
                           widestSwizzle(type.getTile().getShape(), storageBytes(type.getTile())));
  return Footprint{type.getSlots() * type.getSlotBytes(), type.getAlignment()};
}

std::optional<Footprint> QueueOp::getFootprint() {
  bool hasBarriers = getType().getEngine() == Engine::Tensor;
  return Footprint{hasBarriers ? getType().getSlots() * mbarrierBytes : 0, mbarrierBytes};
}

/// One barrier says that a slot is full, and another that it is free. Teams leave each other their
/// place in the ring, in the room of one more.
std::optional<Footprint> ChannelOp::getFootprint() {
  return Footprint{mbarrierBytes * (2 * getType().getSlots() + isSharedByTeams()), mbarrierBytes};
}

std::optional<Footprint> ClusterGatherOp::getFootprint() {
  return Footprint{mbarrierBytes, mbarrierBytes};
}

std::optional<Footprint> MemoryOp::getFootprint() {
  if (getSpace() != Space::Shared || getLength())
    return std::nullopt;
  return Footprint{getStaticBytes(), int64_t(getAlignment())};
}

} // namespace mlir::tile
