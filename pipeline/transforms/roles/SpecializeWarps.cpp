// The tensor engine's copies move to a producer, which runs as far ahead as there are free slots.
//
// Producer and consumers go through the same loops, and take the slots of each channel in the same
// order. A slot is released before the iteration after next needs a thing, so with two or more
// slots in a loop neither side can wait for the other for ever.

#include "pipeline/analysis/Buffers.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/transforms/Passes.h"

#include "pipeline/analysis/SharedMemory.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/transforms/pipelining/Products.h"
#include "pipeline/transforms/pipelining/Stages.h"
#include "pipeline/transforms/roles/CloneSlice.h"

namespace mlir::tile {

#define GEN_PASS_DEF_SPECIALIZEWARPS
#include "pipeline/transforms/Passes.h.inc"

namespace {

/// Copies that follow one another, and whose buffers are free at the same point.
struct Delivery {
  scf::ForOp loop() const { return lastUse->getParentOfType<scf::ForOp>(); }

  SmallVector<Fetch> fetches;
  Operation *lastUse;
  unsigned slots = 1;
  Value channel;
  SmallVector<Value> rings;
};

AllocOp allocOf(Fetch fetch) { return fetch.copy.getBuffer().getDefiningOp<AllocOp>(); }

class Specializer {
public:
  explicit Specializer(GridOp grid) : grid(grid), kernel(kernelOf(grid)), b(grid) {}

  void run() {
    grid.walk([&](CopyAsyncOp copy) {
      if (plannedRead(copy).getRole() == producerRole && !add(copy))
        warnOfUnmetSchedule(copy, "a producer to start this copy");
    });
    if (deliveries.empty())
      return;
    ArrayRef<RoleAttr> planned = scheduleOf(kernel).getRoles();
    auto roles =
        RolesOp::create(b, b.getArrayAttr(llvm::to_vector_of<Attribute>(planned)), planned.size());
    b.setInsertionPoint(roles);
    allocate();
    buildProducer(*b.createBlock(&roles.getRegion(producerRole)));
    buildConsumers(roles);
    explain(kernel) << "kernel: one more warp makes the copies, for the others";
  }

private:
  bool add(CopyAsyncOp copy) {
    std::optional<Fetch> fetch = Fetch::match(copy);
    if (!fetch || slice.add(copy))
      return false;
    Operation *lastUse = lastUseOf(allocOf(*fetch));
    unsigned slots = plannedRead(copy).getStages().value_or(2);
    auto follows = [&](Delivery &last) {
      Operation *op = last.fetches.back().await->getNextNode();
      while (op && (isPure(op) || isa<AllocOp>(op)))
        op = op->getNextNode();
      return op == copy && last.lastUse == lastUse && last.slots == slots;
    };
    if (deliveries.empty() || !follows(deliveries.back()))
      deliveries.push_back({{}, lastUse, slots});
    deliveries.back().fetches.push_back(*fetch);
    return true;
  }

  void allocate() {
    auto entry = OpBuilder::atBlockBegin(&kernel.front());
    for (Delivery &delivery : deliveries) {
      SmallVector<AllocOp> rings;
      SmallVector<Type> tiles;
      for (Fetch fetch : delivery.fetches) {
        BufferType one = allocOf(fetch).getType();
        rings.push_back(
            AllocOp::create(b, fetch.copy.getLoc(),
                            BufferType::get(one.getTile(), delivery.slots, one.getSwizzle())));
        tiles.push_back(one.getTile());
        deliveryOf[fetch.copy] = {&delivery, rings.back()};
      }
      delivery.channel =
          ChannelOp::create(entry, grid.getLoc(), b.getType<ChannelType>(delivery.slots, tiles, 1));
      llvm::append_range(delivery.rings, rings);
      if (scf::ForOp loop = delivery.loop()) {
        recordDepth(loop, delivery.slots, rings);
        explain(loop) << "pipeline: " << delivery.slots
                      << " buffers, which the producer fills as they come free";
      }
    }
  }

  /// Scalar arithmetic on the arguments stays before the roles. All else is the consumers'.
  SmallVector<Operation *> consumersOps(RolesOp roles) {
    llvm::SetVector<Operation *> own;
    auto isOwn = [&](Value x) { return own.contains(x.getDefiningOp()); };
    for (Operation &op : kernel.front().without_terminator()) {
      bool isCommon = isa<SharedOwnerOpInterface, RequireOp>(op) || &op == roles ||
                      !op.walk([&](Operation *nested) {
                           return WalkResult(success(isMemoryEffectFree(nested) &&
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
    cloneSlice(slice, kernel.front(), b, values, [&](OpBuilder &at, CopyAsyncOp copy) {
      auto [delivery, ring] = deliveryOf[copy];
      if (copy == delivery->fetches.front().copy)
        slot = AcquireOp::create(at, copy.getLoc(), delivery->channel);
      values.map(copy.getBuffer(), SlotOp::create(at, copy.getLoc(), ring, slot));
      auto made = cast<CopyAsyncOp>(at.clone(*copy, values));
      made.getQueueMutable().set(delivery->channel);
      made.getSlotMutable().set(slot);
      if (copy == delivery->fetches.back().copy)
        SendOp::create(at, copy.getLoc(), delivery->channel, slot);
    });
  }

  void buildConsumers(RolesOp roles) {
    SmallVector<Operation *> own = consumersOps(roles);
    Block *body = b.createBlock(&roles.getRegion(0));
    for (Operation *op : own)
      op->moveBefore(body, body->end());
    roles->moveBefore(kernel.front().getTerminator());

    DenseSet<Operation *> deferrable;
    for (Delivery &delivery : deliveries)
      if (auto loop = dyn_cast<scf::ForOp>(delivery.lastUse->getParentOp()))
        deferrable.insert_range(findDeferrableWaits(loop, [&](AllocOp alloc) {
          return llvm::any_of(delivery.fetches, [&](Fetch fetch) {
            return allocOf(fetch) == alloc && delivery.lastUse->getBlock() == loop.getBody();
          });
        }));
    for (Delivery &delivery : deliveries) {
      b.setInsertionPoint(allocOf(delivery.fetches[0]));
      b.setLoc(delivery.fetches[0].copy.getLoc());
      Value slot = ReceiveOp::create(b, delivery.channel, delivery.rings);
      for (auto [fetch, ring] : llvm::zip(delivery.fetches, delivery.rings)) {
        AllocOp alloc = allocOf(fetch);
        fetch.erase();
        b.setInsertionPointAfterValue(slot);
        alloc.replaceAllUsesWith(SlotOp::create(b, ring, slot).getResult());
        alloc.erase();
      }
      b.setInsertionPointAfter(delivery.lastUse);
      auto release = ReleaseOp::create(b, delivery.channel, Value());
      if (deferrable.contains(delivery.lastUse) &&
          delivery.loop() == delivery.lastUse->getParentOp() &&
          llvm::hasSingleElement(delivery.loop().getOps<MmaWaitOp>()))
        defer(cast<MmaWaitOp>(delivery.lastUse), release, delivery.rings);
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
    ReleaseOp::create(b, release.getChannel(),
                      loop.getUnsignedCmp() ? b.ltUnsigned(low, high) : b.lt(low, high));
  }

  GridOp grid;
  func::FuncOp kernel;
  ArithBuilder b;
  ProducerSlice slice;
  SmallVector<Delivery, 0> deliveries;
  DenseMap<Operation *, std::pair<Delivery *, Value>> deliveryOf; ///< For a copy, with its ring.
};

struct SpecializeWarpsPass : impl::SpecializeWarpsBase<SpecializeWarpsPass> {
  void runOnTileKernel() override {
    ScheduleAttr schedule = scheduleOf(getOperation());
    auto grids = getOperation().getOps<GridOp>();
    if (schedule && schedule.getRoles().size() == producerRole + 1 && !grids.empty())
      Specializer(*grids.begin()).run();
  }
};

} // namespace
} // namespace mlir::tile
