// Asynchronous copies move to a producer, which runs as far ahead as there are free slots.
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
#include "pipeline/transforms/roles/Teams.h"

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
    llvm::MapVector<AllocOp, Fetch> fetches;
    grid.walk([&](CopyAsyncOp copy) {
      if (plannedRead(copy).getRole() != producerRole)
        return;
      if (std::optional<Fetch> fetch = Fetch::match(copy);
          fetch && !slice.add(copy, copy.getEngine()))
        fetches[allocOf(*fetch)] = *fetch;
      else
        warnOfUnmetSchedule(copy, "a producer to start this copy");
    });
    if (fetches.empty())
      return;
    ArrayRef<RoleAttr> planned = scheduleOf(kernel).getRoles();
    grid.walk([&](scf::ForOp loop) {
      auto rotates = [&](AllocOp alloc) {
        return alloc->getParentOp() == loop && fetches.contains(alloc);
      };
      // A multiplier waits for no product.
      if (planned.size() <= multiplierRole && llvm::any_of(loop.getOps<AllocOp>(), rotates))
        if (MmaWaitOp wait = joinDeferrableWaits(loop, rotates))
          deferrable.insert(wait);
    });
    for (Fetch fetch : llvm::make_second_range(fetches))
      add(fetch);

    auto roles =
        RolesOp::create(b, b.getArrayAttr(llvm::to_vector_of<Attribute>(planned)), planned.size());
    b.setInsertionPoint(roles);
    allocate();
    buildProducer(*b.createBlock(&roles.getRegion(producerRole)));
    for (Region &other : roles.getBodies().drop_front(multiplierRole))
      other.emplaceBlock();
    buildConsumers(roles);
    explain(kernel) << (isOn(planned[producerRole].getOneThread())
                            ? "kernel: one more warp makes the copies, for the others"
                            : "kernel: one more warpgroup makes the copies, for the others");
    if (planned[0].countTeams() > 1)
      alternateTeams(roles.getRegion(0));
  }

private:
  void add(Fetch fetch) {
    CopyAsyncOp copy = fetch.copy;
    Operation *lastUse = lastUseOf(allocOf(fetch));
    unsigned slots = plannedRead(copy).getStages().value_or(2);
    auto follows = [&](Delivery &last) {
      Operation *op = last.fetches.back().await->getNextNode();
      while (op && (isPure(op) || isa<AllocOp, CheckIndicesOp>(op)))
        op = op->getNextNode();
      return op == copy && last.lastUse == lastUse && last.slots == slots;
    };
    if (Delivery *carrier = carrierOf(copy, lastUse, slots))
      return carrier->fetches.push_back(fetch);
    if (deliveries.empty() || !follows(deliveries.back()))
      deliveries.push_back({{}, lastUse, slots});
    deliveries.back().fetches.push_back(fetch);
  }

  /// A row travels with a tile that comes before it and outlives it, which saves a channel. That
  /// cannot be the tile of an overlapped product, which is received a trip late. Nor can a loop lie
  /// between the two, whose slots the producer would wait for before it has sent the tile.
  Delivery *carrierOf(CopyAsyncOp copy, Operation *lastUse, unsigned slots) {
    auto overlaps = [](MmaAsyncOp op) { return isOn(plannedProduct(op).getOverlap()); };
    Block *block = copy->getBlock();
    if (copy.getTileType().getRank() != 1 || llvm::any_of(block->getOps<MmaAsyncOp>(), overlaps))
      return nullptr;
    Operation *earliest = copy;
    while (earliest->getPrevNode() && !earliest->getPrevNode()->getNumRegions())
      earliest = earliest->getPrevNode();
    auto *found = llvm::find_if(deliveries, [&](Delivery &one) {
      return one.lastUse->getBlock() == block && lastUse->isBeforeInBlock(one.lastUse) &&
             one.slots == slots && !one.fetches[0].copy->isBeforeInBlock(earliest);
    });
    return found == deliveries.end() ? nullptr : found;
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

  bool isRing(Operation *op) const {
    return llvm::any_of(deliveries, [&](const Delivery &one) {
      return llvm::is_contained(one.rings, op->getResult(0));
    });
  }

  /// Scalar arithmetic on the arguments stays before the roles. All else is the consumers'.
  SmallVector<Operation *> consumersOps(RolesOp roles) {
    llvm::SetVector<Operation *> own;
    auto isOwn = [&](Value x) { return own.contains(x.getDefiningOp()); };
    for (Operation &op : kernel.front().without_terminator()) {
      // Teams each need their own of any buffer but a ring.
      bool isTeams = roles.getRole(0).countTeams() > 1 && isa<AllocOp>(op) && !isRing(&op);
      bool isCommon = (isa<SharedOwnerOpInterface, RequireOp, ClusterOp>(op) && !isTeams) ||
                      &op == roles ||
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
    DenseMap<Delivery *, Value> slots;
    cloneSlice(slice, kernel.front(), b, values, [&](OpBuilder &at, CopyAsyncOp copy) {
      auto [delivery, ring] = deliveryOf[copy];
      Value &slot = slots[delivery];
      if (copy == delivery->fetches.front().copy)
        slot = AcquireOp::create(at, copy.getLoc(), delivery->channel);
      values.map(copy.getBuffer(), SlotOp::create(at, copy.getLoc(), ring, slot));
      auto made = cast<CopyAsyncOp>(at.clone(*copy, values));
      made.setByThreads(copy.getEngine() == Engine::Threads);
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

    llvm::MapVector<Operation *, SmallVector<ReleaseOp>> deferred;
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
      if (deferrable.contains(delivery.lastUse))
        deferred[delivery.lastUse].push_back(release);
    }
    for (auto &[wait, releases] : deferred)
      defer(cast<MmaWaitOp>(wait), releases);
  }

  /// Lets products run on into the next trip, which then releases their slots.
  void defer(MmaWaitOp wait, ArrayRef<ReleaseOp> releases) {
    auto loop = cast<scf::ForOp>(wait->getParentOp());
    wait.setPending(wait->getNumResults());
    b.setInsertionPoint(wait);
    Value followsTrip = b.ne(loop.getInductionVar(), loop.getLowerBound());
    b.setInsertionPointAfter(loop);
    SmallVector<Value> accs = llvm::map_to_vector(wait.getResults(), [&](Value sums) -> Value {
      return loop.getResult(sums.use_begin()->getOperandNumber());
    });
    llvm::SetVector<Value> read;
    for (Value buffer : wait.getBuffers())
      read.insert_range(allocationsOf(buffer));
    auto last = MmaWaitOp::create(b, ValueRange(accs).getTypes(), accs, 0, read.getArrayRef());
    for (auto [running, done] : llvm::zip(accs, last.getResults()))
      running.replaceAllUsesExcept(done, last);
    Value low = loop.getLowerBound(), high = loop.getUpperBound();
    Value hasRun = loop.getUnsignedCmp() ? b.ltUnsigned(low, high) : b.lt(low, high);
    for (ReleaseOp release : releases) {
      release.getConditionMutable().assign(followsTrip);
      ReleaseOp::create(b, release.getChannel(), hasRun);
    }
  }

  GridOp grid;
  func::FuncOp kernel;
  ArithBuilder b;
  ProducerSlice slice;
  SmallVector<Delivery, 0> deliveries;
  DenseSet<Operation *> deferrable;                               ///< Waits.
  DenseMap<Operation *, std::pair<Delivery *, Value>> deliveryOf; ///< For a copy, with its ring.
};

struct SpecializeWarpsPass : impl::SpecializeWarpsBase<SpecializeWarpsPass> {
  void runOnTileKernel() override {
    ScheduleAttr schedule = scheduleOf(getOperation());
    GridOp grid = gridOf(getOperation());
    if (schedule && schedule.getRoles().size() > producerRole && grid)
      Specializer(grid).run();
  }
};

} // namespace
} // namespace mlir::tile
