// The tensor engine's copies move to a producer, which runs as far ahead as there are free slots.
//
// Producer and consumers go through the same loops, and take the slots of each queue in the same
// order. A slot is released before the iteration after next needs a thing, so with two or more
// slots in a loop neither side can wait for the other for ever.

#include "pipeline/analysis/Buffers.h"
#include "pipeline/analysis/Footprint.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/transforms/Passes.h"

#include "pipeline/ir/Annotations.h"
#include "pipeline/transforms/pipelining/Planning.h"
#include "pipeline/transforms/pipelining/Products.h"
#include "pipeline/transforms/roles/ProducerSlice.h"

namespace mlir::tile {

#define GEN_PASS_DEF_SPECIALIZEWARPS
#include "pipeline/transforms/Passes.h.inc"

namespace {

/// Copies that follow one another, and whose buffers are free at the same point.
struct Channel {
  scf::ForOp loop() const { return lastUse->getParentOfType<scf::ForOp>(); }
  int64_t slotBytes() const {
    return llvm::sum_of(llvm::map_range(
        fetches, [](Fetch one) { return one.copy.getBuffer().getType().getSlotBytes(); }));
  }

  SmallVector<Fetch> fetches;
  Operation *lastUse;
  unsigned slots = 1;
  Value queue;
  SmallVector<Value> rings;
};

AllocOp allocOf(Fetch fetch) { return fetch.copy.getBuffer().getDefiningOp<AllocOp>(); }

class Specializer {
public:
  Specializer(GridOp grid, const Chip &chip, BlockShape block)
      : grid(grid), kernel(grid->getParentOfType<func::FuncOp>()), chip(chip), block(block),
        b(grid) {}

  void run() {
    grid.walk([&](CopyAsyncOp copy) { consider(copy); });
    if (!isWorthwhile())
      return;
    auto roles = RolesOp::create(b);
    b.setInsertionPoint(roles);
    chooseSlots();
    allocate();
    buildProducer(*b.createBlock(&roles.getProducer()));
    buildConsumers(roles);
    // Registers move only between whole warpgroups.
    setInteger(kernel, attr::producerWarps, 1 << warpgroupBits);
    explain(kernel) << "kernel: one more warp makes the copies, for the others";
  }

private:
  void consider(CopyAsyncOp copy) {
    std::optional<Fetch> fetch = Fetch::match(copy);
    auto loop = copy->getParentOfType<scf::ForOp>();
    if (!fetch || copy.getQueue().getType().getEngine() != Engine::Tensor ||
        (loop && (getInteger(loop, attr::stages) == 1 || loop->hasAttr(attr::lastStage))))
      return;
    Operation *lastUse = fetch->await;
    for (Operation *access : accessesOf(allocOf(*fetch))) {
      if (access != copy && access != fetch->await &&
          !isa<MmaAsyncOp, MmaWaitOp, LoadSharedOp, GatherSharedOp>(access))
        return;
      if (Operation *user = copy->getBlock()->findAncestorOpInBlock(*access);
          lastUse->isBeforeInBlock(user))
        lastUse = user;
    }
    if (std::optional<std::string> obstacle = slice.add(copy))
      return void(explain(copy) << "slower: no producer warp can make this copy; " << *obstacle);
    auto follows = [&](Channel &last) {
      Operation *op = last.fetches.back().await->getNextNode();
      while (op && (isPure(op) || isa<AllocOp>(op)))
        op = op->getNextNode();
      return op == copy && last.lastUse == lastUse;
    };
    if (channels.empty() || !follows(channels.back()))
      channels.push_back({{}, lastUse});
    channels.back().fetches.push_back(*fetch);
  }

  bool isWorthwhile() const {
    auto feedsProduct = [](Fetch fetch) {
      return llvm::any_of(accessesOf(allocOf(fetch)), llvm::IsaPred<MmaAsyncOp>);
    };
    return block.threads() + (chip.warpSize << warpgroupBits) <= chip.maxThreads &&
           llvm::any_of(channels, [&](const Channel &one) {
             return one.loop() && llvm::any_of(one.fetches, feedsProduct);
           });
  }

  /// The loops come first. What is left lets the next iteration of the grid start its other copies.
  void chooseSlots() {
    int64_t taken = 0;
    kernel.walk([&](AllocOp alloc) { taken += footprintOf(alloc.getType()); });
    llvm::MapVector<scf::ForOp, int64_t> loops;
    for (Channel &channel : channels)
      if (channel.loop())
        loops[channel.loop()] += channel.slotBytes();
    int64_t room = chip.sharedBytes;
    for (auto [loop, bytes] : loops) {
      room = std::min(room, sharedPerBlock(loop, chip, block));
      int64_t depth =
          getInteger(loop, attr::stages)
              .value_or(std::max<int64_t>(2, chooseDepth(loop, bytes, taken - bytes, chip, block)));
      taken += bytes * (depth - 1);
      for (Channel &channel : channels)
        channel.slots = channel.loop() == loop ? depth : channel.slots;
    }
    setInteger(kernel, attr::residentBlocks,
               block.warpBits == warpgroupBits ? chip.sharedBytes / room : 1);
    constexpr int64_t barrierBytes = 1024;
    for (Channel &channel : channels)
      if (!channel.loop() && !kernel->hasAttr(attr::maxStages) &&
          taken + channel.slotBytes() + barrierBytes <= room)
        channel.slots = 2, taken += channel.slotBytes();
  }

  void allocate() {
    auto entry = OpBuilder::atBlockBegin(&kernel.front());
    for (Channel &channel : channels) {
      channel.queue = QueueOp::create(
          entry, grid.getLoc(), QueueType::get(b.getContext(), Engine::Tensor, channel.slots, 1));
      SmallVector<AllocOp> rings;
      for (Fetch fetch : channel.fetches) {
        BufferType one = allocOf(fetch).getType();
        rings.push_back(
            AllocOp::create(b, fetch.copy.getLoc(),
                            BufferType::get(one.getTile(), channel.slots, one.getSwizzle())));
        channelOf[fetch.copy] = {&channel, rings.back()};
      }
      llvm::append_range(channel.rings, rings);
      if (scf::ForOp loop = channel.loop()) {
        recordDepth(loop, channel.slots, getInteger(loop, attr::stages).has_value(), rings);
        explain(loop) << "pipeline: " << channel.slots
                      << " buffers, which the producer fills as they come free";
      }
    }
  }

  /// Scalar arithmetic on the arguments stays before the roles. All else is the consumers'.
  SmallVector<Operation *> consumersOps(RolesOp roles) {
    llvm::SetVector<Operation *> own;
    auto isOwn = [&](Value x) { return own.contains(x.getDefiningOp()); };
    for (Operation &op : kernel.front().without_terminator()) {
      bool isCommon = isa<AllocOp, QueueOp, RequireOp>(op) || &op == roles ||
                      !op.walk([&](Operation *nested) {
                           return WalkResult(success(isPure(nested) &&
                                                     llvm::none_of(nested->getResults(), isTile) &&
                                                     llvm::none_of(nested->getOperands(), isOwn)));
                         }).wasInterrupted();
      if (!isCommon)
        own.insert(&op);
    }
    return llvm::to_vector(own);
  }

  void buildProducer(Block &body) {
    IRMapping values;
    SmallVector<Operation *> own = consumersOps(cast<RolesOp>(body.getParentOp()));
    for (Operation &op : kernel.front())
      if (!llvm::is_contained(own, &op))
        values.map(op.getResults(), op.getResults());
    Value slot;
    slice.clone(kernel.front(), b, values, [&](OpBuilder &at, CopyAsyncOp copy, IRMapping &) {
      auto [channel, ring] = channelOf[copy];
      if (copy == channel->fetches.front().copy)
        slot = AcquireOp::create(at, copy.getLoc(), channel->queue);
      values.map(copy.getBuffer(), SlotOp::create(at, copy.getLoc(), ring, slot));
      auto made = cast<CopyAsyncOp>(at.clone(*copy, values));
      made.getQueueMutable().set(channel->queue);
      made.getSlotMutable().set(slot);
      if (copy == channel->fetches.back().copy)
        CommitOp::create(at, copy.getLoc(), channel->queue, slot);
    });
    body.walk([](scf::ForOp loop) { setInteger(loop, attr::stages, 1); });
  }

  void buildConsumers(RolesOp roles) {
    SmallVector<Operation *> own = consumersOps(roles);
    Block *body = b.createBlock(&roles.getConsumers());
    for (Operation *op : own)
      op->moveBefore(body, body->end());
    roles->moveBefore(kernel.front().getTerminator());

    DenseSet<Operation *> deferrable;
    for (Channel &channel : channels)
      if (auto loop = dyn_cast<scf::ForOp>(channel.lastUse->getParentOp()))
        deferrable.insert_range(findDeferrableWaits(loop, [&](AllocOp alloc) {
          return llvm::any_of(channel.fetches, [&](Fetch fetch) {
            return allocOf(fetch) == alloc && channel.lastUse->getBlock() == loop.getBody();
          });
        }));
    for (Channel &channel : channels) {
      b.setInsertionPoint(allocOf(channel.fetches[0]));
      b.setLoc(channel.fetches[0].copy.getLoc());
      Value slot = ReceiveOp::create(b, channel.queue, channel.rings);
      for (auto [fetch, ring] : llvm::zip(channel.fetches, channel.rings)) {
        AllocOp alloc = allocOf(fetch);
        fetch.erase();
        b.setInsertionPointAfterValue(slot);
        alloc.replaceAllUsesWith(SlotOp::create(b, ring, slot).getResult());
        alloc.erase();
      }
      b.setInsertionPointAfter(channel.lastUse);
      auto release = ReleaseOp::create(b, channel.queue, Value());
      if (deferrable.contains(channel.lastUse) &&
          channel.loop() == channel.lastUse->getParentOp() &&
          llvm::hasSingleElement(channel.loop().getOps<MmaWaitOp>()))
        defer(cast<MmaWaitOp>(channel.lastUse), release, channel.rings);
    }
  }

  /// Lets a product run on into the next trip, which then releases its slot.
  void defer(MmaWaitOp wait, ReleaseOp release, ValueRange rings) {
    auto loop = cast<scf::ForOp>(wait->getParentOp());
    wait.setPending(1);
    b.setInsertionPoint(release);
    release.getConditionMutable().assign(b.ne(loop.getInductionVar(), loop.getLowerBound()));
    b.setInsertionPointAfter(loop);
    Value acc = loop.getResult(wait->use_begin()->getOperandNumber());
    llvm::SetVector<Value> read(rings.begin(), rings.end());
    for (Value buffer : wait.getBuffers())
      read.insert_range(allocationsOf(buffer));
    auto last = MmaWaitOp::create(b, acc.getType(), acc, 0, read.getArrayRef());
    acc.replaceAllUsesExcept(last.getResult(0), last);
    Value low = loop.getLowerBound(), high = loop.getUpperBound();
    ReleaseOp::create(b, release.getQueue(),
                      loop.getUnsignedCmp() ? b.ltUnsigned(low, high) : b.lt(low, high));
  }

  GridOp grid;
  func::FuncOp kernel;
  const Chip &chip;
  BlockShape block;
  ArithBuilder b;
  ProducerSlice slice;
  SmallVector<Channel, 0> channels;
  DenseMap<Operation *, std::pair<Channel *, Value>> channelOf; ///< For a copy, with its ring.
};

struct SpecializeWarpsPass : impl::SpecializeWarpsBase<SpecializeWarpsPass> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    FailureOr<BlockShape> block = blockOf(kernel);
    if (failed(block))
      return signalPassFailure();
    if (kernel->hasAttr(attr::frugal))
      explain(kernel) << "slower: no producer warp and no tensor stores, for want of shared "
                         "memory; use smaller tiles or fewer stages";
    else if (kernel.walk([](scf::ExecuteRegionOp) { return WalkResult::interrupt(); })
                 .wasInterrupted())
      explain(kernel) << "slower: no producer warp, since registers cannot move between warps that "
                         "make calls; remove no_inline";
    else if (auto grids = kernel.getOps<GridOp>(); !grids.empty())
      Specializer(*grids.begin(), targetOf(kernel)->chip, *block).run();
  }
};

} // namespace
} // namespace mlir::tile
