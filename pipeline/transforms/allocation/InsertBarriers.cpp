// Any thread may touch any element of a tile, so two accesses to one buffer, or to memrefs that may
// overlap, need a barrier between them unless both read.
//
// Each op, and each block, is summed up by what it touches before its first barrier and after its
// last. A barrier goes before the first op whose start conflicts with what came before it.
#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Buffers.h"
#include "pipeline/analysis/SharedMemory.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/transforms/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_INSERTBARRIERS
#include "pipeline/transforms/Passes.h.inc"

namespace {
struct Touch {
  enum class Space : uint8_t { Shared, Global };
  Space space;
  bool writes;
  int64_t begin = 0, end = 0; ///< In shared memory.
  Value argument;             ///< In a memref.
  bool byFirstThread = false;
  /// For one slot of a ring: a value, which is null for a constant, and how far ahead of it that
  /// is.
  std::optional<std::pair<Value, int64_t>> slot;
  Operation *ring = nullptr;

  static Touch shared(Operation *op, bool writes) {
    int64_t begin = *byteOffsetOf(op);
    return {Space::Shared, writes, begin, begin + bytesOf(op)};
  }
  static Touch global(AccessOpInterface access) {
    bool writes = writesMemory(access);
    return {Space::Global,
            writes,
            0,
            0,
            viewOf(access).getArgument(),
            writes && access.getTileType().getNumElements() == 1};
  }

  bool conflictsWith(const Touch &other) const {
    if (space != other.space || !(writes || other.writes) || (byFirstThread && other.byFirstThread))
      return false;
    if (slot && other.slot && ring == other.ring && slot->first == other.slot->first)
      return slot->second == other.slot->second;
    return space == Space::Shared ? begin < other.end && other.begin < end
                                  : mayOverlap(argument, other.argument);
  }
  bool operator==(const Touch &) const = default;
};

struct Touches {
  SmallVector<Touch> all;

  void add(const Touch &touch) {
    if (!llvm::is_contained(all, touch))
      all.push_back(touch);
  }
  void add(const Touches &others) {
    for (const Touch &touch : others.all)
      add(touch);
  }
  /// Of a buffer or a queue.
  void add(Value object, bool writes) {
    if (!isBuffer(object))
      return add(Touch::shared(object.getDefiningOp(), writes));
    auto slot = wholeOf(object).getDefiningOp<SlotOp>();
    for (AllocOp alloc : allocationsOf(object)) {
      Touch touch = Touch::shared(alloc, writes);
      if (std::optional<int64_t> known = slot ? getConstantIntValue(slot.getSlot()) : std::nullopt;
          slot)
        touch.slot = {known ? Value() : slot.getSlot(),
                      (known.value_or(0) + slot.getAhead()) % alloc.getType().getSlots()};
      touch.ring = alloc;
      add(touch);
    }
  }
  /// A value within `loop` is another on its next trip.
  Touches ofEarlierTrip(Operation *loop) const {
    Touches earlier = *this;
    if (loop->hasAttr(attr::independent))
      llvm::erase_if(earlier.all, [](const Touch &touch) {
        return touch.argument && spaceOf(touch.argument) == Space::Global;
      });
    for (Touch &touch : earlier.all)
      if (touch.slot && touch.slot->first &&
          loop->isAncestor(touch.slot->first.getParentBlock()->getParentOp()))
        touch.slot.reset();
    return earlier;
  }
  bool conflictsWith(const Touches &others) const {
    return llvm::any_of(all, [&](const Touch &mine) {
      return llvm::any_of(others.all,
                          [&](const Touch &theirs) { return mine.conflictsWith(theirs); });
    });
  }
};

struct Summary {
  Touches first, last;
  bool synchronizes = false; ///< Whether every path through it has a barrier.

  void touch(const auto &...what) { first.add(what...), last.add(what...); }
  void append(const Summary &next) {
    if (!synchronizes)
      first.add(next.first);
    if (next.synchronizes)
      last = {};
    last.add(next.last);
    synchronizes |= next.synchronizes;
  }
};
} // namespace

static Summary protect(Operation *op);

/// Inserts the barriers that `block` needs when it follows `before`.
static Summary protect(Block &block, Touches before = {}) {
  Summary summary;
  for (Operation &op : block) {
    Summary next = protect(&op);
    if (next.first.conflictsWith(summary.last) ||
        (!summary.synchronizes && next.first.conflictsWith(before))) {
      OpBuilder b(&op);
      summary.append(protect(BarrierOp::create(b, op.getLoc())));
    }
    summary.append(next);
  }
  return summary;
}

static Summary protectRegions(Operation *op) {
  auto protectAll = [&](const Touches &before) {
    Summary all;
    for (Region &region : op->getRegions())
      for (Block &block : region) {
        Summary one = protect(block, before);
        all.first.add(one.first), all.last.add(one.last);
      }
    return all;
  };
  Summary summary = protectAll({});
  Touches earlier = summary.last.ofEarlierTrip(op);
  bool repeats = isa<LoopLikeOpInterface>(op) && summary.first.conflictsWith(earlier);
  return repeats ? protectAll(earlier) : summary;
}

/// Channels keep the roles in order. A role's own barriers do not wait for the others, so all that
/// the roles touch counts as coming first.
static Summary protectRoles(RolesOp roles) {
  Summary summary;
  for (Region &role : roles.getBodies()) {
    role.walk([&](Operation *op) {
      Summary one = op->getNumRegions() ? Summary() : protect(op);
      summary.first.add(one.first), summary.first.add(one.last);
    });
    if (!isOn(roles.getRole(role.getRegionNumber()).getOneThread()))
      protect(role.front());
  }
  return summary;
}

static Summary protect(Operation *op) {
  if (auto roles = dyn_cast<RolesOp>(op))
    return protectRoles(roles);
  if (op->getNumRegions())
    return protectRegions(op);
  Summary summary;
  if (auto access = dyn_cast<AccessOpInterface>(op); access && !op->hasAttr(attr::independent))
    summary.touch(Touch::global(access));
  if (auto user = dyn_cast<SharedUserOpInterface>(op))
    summary.synchronizes = user.synchronizes();
  // What is asynchronous must be free to start, and counts as done only at its wait.
  for (const SharedUse &use : sharedUsesOf(op)) {
    if (use.beginsHere())
      summary.first.add(use.object, use.writes());
    if (use.span == SharedUse::Whole || use.span == SharedUse::Ends)
      summary.last.add(use.object, use.writes());
  }
  // Each thread's copy reads global memory until its wait.
  if (auto await = dyn_cast<AwaitOp>(op);
      await && await.getQueue().getType().getEngine() == Engine::Threads)
    for (Operation *user : await.getQueue().getUsers())
      if (auto copy = dyn_cast<CopyAsyncOp>(user))
        summary.last.add(Touch::global(copy));
  return summary;
}

namespace {
struct InsertBarriersPass : impl::InsertBarriersBase<InsertBarriersPass> {
  void runOnTileKernel() override {
    WalkResult placed = getOperation().walk([](Operation *op) -> WalkResult {
      if (lacksPlace(op))
        return op->emitError("this buffer has no place; run allocate-shared before this pass");
      return WalkResult::advance();
    });
    if (placed.wasInterrupted())
      return signalPassFailure();
    protect(getOperation().front());
  }
};
} // namespace
} // namespace mlir::tile
