// A loop whose longest lead is L becomes:
//
//   the steps -L .. -1, of which each has only the stages that have begun
//   for each step:
//     await the copies that are due
//     the early stages, each if its iteration exists; then commit their copies
//     the last stage
//     put into their buffers the tiles that the early stages loaded
//   await what is still committed, which is nothing but empty groups
//
// A value that a later stage uses waits in a shift register that the loop carries. A buffer becomes
// a ring. `split-loops` later parts the steady state, where all iterations exist, from the drain.

#include "pipeline/analysis/Buffers.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Loops.h"
#include "pipeline/transforms/pipelining/Products.h"
#include "pipeline/transforms/pipelining/Stages.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::tile {
namespace {

/// The ops of a step that run together. A stage's *landings* come at the end of the step.
struct Group {
  unsigned lead;
  bool lands = false;
  auto operator<=>(const Group &) const = default;
};

/// The copies that one engine makes with one lead, and that are due with one lead.
struct Batch {
  Engine engine;
  unsigned issued, due;
  unsigned slots() const { return issued - due + 1; }
  auto operator<=>(const Batch &) const = default;
};

class Expander {
public:
  explicit Expander(Pipeline pipeline)
      : pipeline(std::move(pipeline)), stages(this->pipeline.stages), loop(stages.loop), b(loop) {}

  void run() {
    assignGroups();
    allocate();
    for (int64_t step = -int64_t{stages.longestLead()}; step < 0; ++step)
      emitStep(b.index(step), step);
    emitLoop();
  }

private:
  //===--- Before anything is built ---===//

  /// Whether each stage that needs this op's result should compute it for itself.
  bool isRepeatable(Operation *op) {
    auto isCheap = [&](Value input) { return repeatable.contains(input.getDefiningOp()); };
    return isa<ViewOp>(op) || isBufferView(op) ||
           (isPure(op) && !op->getNumRegions() && !isProduct(op) && !isa<ReduceOp, ScanOp>(op) &&
            !markedStage(op) && llvm::all_of(stages.inputsOf(op), isCheap));
  }

  bool isLanding(Operation *op) const {
    auto store = dyn_cast<StoreSharedOp>(op);
    auto alloc = store ? wholeOf(store.getBuffer()).getDefiningOp<AllocOp>() : nullptr;
    return alloc && alloc->getBlock() == loop.getBody() &&
           llvm::all_of(stages.accessesInBody(alloc), [&](Operation *other) {
             return other == op || stages.leadOf(other) < stages.leadOf(op);
           });
  }

  Group groupOf(Value value) const {
    return isa<OpResult>(value) ? groups.at(value.getDefiningOp()) : Group{stages.leadOf(value)};
  }

  /// Calls `use` with each value that `group` needs in order to have `value`, and its age in steps.
  void forEachSource(Value value, Group group, function_ref<void(Value, unsigned)> use,
                     DenseSet<Value> &seen) {
    if (value.getParentBlock() != loop.getBody() || value == loop.getInductionVar() ||
        !seen.insert(value).second)
      return;
    if (!repeatable.contains(value.getDefiningOp()))
      return use(value, groupOf(value).lead - group.lead + isa<BlockArgument>(value));
    for (Value input : stages.inputsOf(value.getDefiningOp()))
      forEachSource(input, group, use, seen);
  }

  void assignGroups() {
    std::map<Group, SmallVector<Value>> needs;
    for (Operation &op : loop.getBody()->without_terminator()) {
      if (isRepeatable(&op)) {
        repeatable.insert(&op);
        continue;
      }
      Group group = groups[&op] = {stages.leadOf(&op), isLanding(&op)};
      members[group].push_back(&op);
      llvm::append_range(needs[group], stages.inputsOf(&op));
    }
    for (auto [carried, next, first] :
         llvm::zip(loop.getRegionIterArgs(), loop.getYieldedValues(), loop.getInitArgs())) {
      members[groupOf(carried)];
      needs[groupOf(carried)].push_back(next);
      history[carried] = {first};
    }
    for (auto &[group, values] : needs) {
      DenseSet<Value> seen;
      auto keep = [&, user = group](Value value, unsigned age) {
        if (isa<OpResult>(value) && groupOf(value) == user)
          return;
        if (auto alloc = value.getDefiningOp<AllocOp>())
          return void(rings[alloc]);
        SmallVector<Value> &past = history[value];
        while (past.size() < age)
          past.push_back(past.empty() ? b.constant(value.getType(), 0) : past[0]);
        waitsForLaterStage |= !age && groupOf(value).lead < user.lead;
      };
      for (Value value : values)
        forEachSource(value, group, keep, seen);
    }
  }

  void allocate() {
    for (auto &[alloc, ring] : rings) {
      auto leads = llvm::map_to_vector(stages.accessesInBody(alloc),
                                       [&](Operation *op) { return stages.leadOf(op); });
      BufferType one = alloc.getType();
      unsigned slots = *llvm::max_element(leads) - *llvm::min_element(leads) + 1;
      ring = AllocOp::create(b, alloc.getLoc(),
                             BufferType::get(one.getTile(), slots, one.getSwizzle()));
      counters[slots] = b.i32(0);
    }
    auto entry = OpBuilder::atBlockBegin(&loop->getParentOfType<func::FuncOp>().front());
    for (Operation &op : loop.getOps()) {
      std::optional<Fetch> fetch = Fetch::match(&op);
      if (!fetch || stages.leadOf(&op) == stages.leadOf(fetch->await))
        continue;
      Batch batch{fetch->copy.getEngine(), stages.leadOf(&op), stages.leadOf(fetch->await)};
      auto &[queue, filled] = batches[batch];
      if (!queue)
        queue = QueueOp::create(entry, loop.getLoc(),
                                QueueType::get(b.getContext(), batch.engine, batch.slots()));
      filled.push_back(rings[fetch->copy.getBuffer().getDefiningOp<AllocOp>()]);
      counters[batch.slots()] = b.i32(0);
      batchOf[&op] = batch;
      hoisted.insert_range(std::initializer_list<Operation *>{fetch->commit, fetch->await});
    }
    if (pipeline.buffers > 1)
      recordDepth(loop, pipeline.buffers, llvm::to_vector(llvm::make_second_range(rings)));
  }

  //===--- One step ---===//

  /// How many slots lie between the loop's counter and the iteration with this lead.
  unsigned slotsAhead(unsigned lead, unsigned slots) const {
    return (lead + std::min<int64_t>(prologueStep, 0)) % slots;
  }

  Value slotOf(Batch batch, unsigned lead) {
    return rotated(b, counters[batch.slots()], slotsAhead(lead, batch.slots()), batch.slots());
  }

  /// `value` as `group` sees it in this step.
  Value resolve(Value value, Group group, IRMapping &local) {
    if (value.getParentBlock() != loop.getBody() || local.contains(value))
      return local.lookupOrDefault(value);
    Operation *op = value.getDefiningOp();
    if (repeatable.contains(op))
      return copy(op, group, local), local.lookup(value);
    Value found;
    if (AllocOp ring = rings.lookup(dyn_cast_if_present<AllocOp>(op))) {
      unsigned slots = ring.getType().getSlots();
      found = SlotOp::create(b, op->getLoc(), ring, counters[slots], slotsAhead(group.lead, slots));
    } else {
      unsigned age = groupOf(value).lead - group.lead + !op;
      found = age ? history[value][age - 1] : fresh.lookup(value);
      found = found ? found : history[value][0]; // Its stage has not begun.
    }
    local.map(value, found);
    return found;
  }

  void copy(Operation *op, Group group, IRMapping &local) {
    if (hoisted.contains(op) || rings.contains(dyn_cast<AllocOp>(op)))
      return;
    for (Value input : stages.inputsOf(op))
      resolve(input, group, local);
    auto batch = batchOf.find(op);
    Value slot = batch == batchOf.end() ? Value() : slotOf(batch->second, group.lead);
    Operation *made = b.clone(*op, local);
    if (slot) {
      cast<CopyAsyncOp>(made).getQueueMutable().set(batches[batch->second].first);
      cast<CopyAsyncOp>(made).getSlotMutable().set(slot);
    }
  }

  bool hasBegun(unsigned lead) const { return prologueStep + lead >= 0; }

  /// `afterLandings` runs in the last stage, once it has put its tiles into shared memory.
  void emitGroup(Group group, Value step, function_ref<void()> afterLandings = {}) {
    SmallVector<Value> outputs;
    for (Value value : llvm::make_first_range(history))
      if (groupOf(value) == group)
        outputs.push_back(value);
    IRMapping local;
    Value iteration = b.add(step, group.lead);
    local.map(loop.getInductionVar(), iteration);
    scf::IfOp guard;
    if (group.lead) {
      guard = scf::IfOp::create(b, ValueRange(outputs).getTypes(),
                                b.lt(iteration, loop.getUpperBound()), true, true);
      guard->setAttr(attr::guard, b.getUnitAttr());
      b.setInsertionPointToStart(guard.elseBlock());
      scf::YieldOp::create(b, llvm::map_to_vector(outputs, [&](Value value) {
                             return isa<BlockArgument>(value) ? history[value][0]
                                                              : b.constant(value.getType(), 0);
                           }));
      b.setInsertionPointToStart(guard.thenBlock());
    }
    ArrayRef<Operation *> ops = members[group];
    ArrayRef<Operation *> rest =
        ops.take_back(llvm::find_if(llvm::reverse(ops),
                                    [&](Operation *op) {
                                      return isa<StoreSharedOp>(op) &&
                                             op->getOperand(0).getParentBlock() == loop.getBody() &&
                                             stages.leadOf(op->getOperand(0));
                                    }) -
                      ops.rbegin());
    for (Operation *op : ops.drop_back(rest.size()))
      copy(op, group, local);
    if (afterLandings)
      afterLandings();
    for (Operation *op : rest)
      copy(op, group, local);
    SmallVector<Value> results = llvm::map_to_vector(outputs, [&](Value value) {
      auto carried = dyn_cast<BlockArgument>(value);
      return resolve(carried ? loop.getTiedLoopYieldedValue(carried)->get() : value, group, local);
    });
    if (guard) {
      scf::YieldOp::create(b, results);
      b.setInsertionPointAfter(guard);
      results = guard.getResults();
    }
    for (auto [value, result] : llvm::zip(outputs, results))
      fresh[value] = result;
  }

  void emitEarlyGroups(Value step, bool lands) {
    for (Group group : llvm::make_first_range(members))
      if (group.lead && group.lands == lands && hasBegun(group.lead))
        emitGroup(group, step);
    for (auto &[batch, parts] : batches)
      if (!lands && hasBegun(batch.issued))
        CommitOp::create(b, parts.first, slotOf(batch, batch.issued));
  }

  /// `number` is the step's own in the prologue, and 0 in the loop.
  void emitStep(Value step, int64_t number, function_ref<void()> afterLastStage = {}) {
    prologueStep = number;
    for (auto &[batch, parts] : batches)
      if (hasBegun(batch.due))
        AwaitOp::create(b, parts.first, slotOf(batch, batch.due), batch.slots() - 2, parts.second);
    bool earlyStagesWait = afterLastStage || waitsForLaterStage || !hasBegun(0);
    auto early = [&] { emitEarlyGroups(step, /*lands=*/false); };
    if (hasBegun(0))
      emitGroup({0}, step, earlyStagesWait ? function_ref<void()>() : early);
    if (afterLastStage)
      afterLastStage();
    if (earlyStagesWait)
      early();
    emitEarlyGroups(step, /*lands=*/true);

    for (auto &[value, past] : history)
      if (Value newest = fresh.lookup(value); newest && !past.empty()) {
        past.insert(past.begin(), newest);
        past.pop_back();
      }
    fresh.clear();
  }

  //===--- The loop ---===//

  SmallVector<Value *> state() {
    SmallVector<Value *> all;
    for (auto &[value, past] : history)
      llvm::append_range(all, llvm::make_pointer_range(past));
    for (auto &[slots, counter] : counters)
      all.push_back(&counter);
    return all;
  }
  SmallVector<Value> save() {
    return llvm::map_to_vector(state(), [](Value *place) { return *place; });
  }
  void restore(ValueRange values) {
    for (auto [place, value] : llvm::zip_equal(state(), values))
      *place = value;
  }

  void emitLoop() {
    auto isFetched = [&](AllocOp alloc) {
      return rings.contains(alloc) && llvm::any_of(alloc->getUsers(), [&](Operation *user) {
               return batchOf.contains(user);
             });
    };
    SmallVector<MmaWaitOp> deferred =
        waitsForLaterStage ? SmallVector<MmaWaitOp>() : findDeferrableWaits(loop, isFetched);
    llvm::erase_if(deferred, [&](MmaWaitOp wait) { return stages.leadOf(wait); });
    SmallVector<Value> running, beingRead;
    for (MmaWaitOp wait : deferred) {
      running.push_back(loop.getRegionIterArg(wait->use_begin()->getOperandNumber()));
      for (Value buffer : wait.getBuffers())
        for (AllocOp alloc : allocationsOf(buffer))
          beingRead.push_back(rings.contains(alloc) ? rings[alloc] : alloc);
      wait->replaceAllUsesWith(wait.getAccs());
      hoisted.insert(wait);
    }
    auto waitFor = [&](size_t pending, auto placeOf) {
      auto accs = llvm::map_to_vector(running, placeOf);
      auto wait = MmaWaitOp::create(b, ValueRange(accs).getTypes(), accs, pending, beingRead);
      for (auto [carried, done] : llvm::zip(running, wait.getResults()))
        placeOf(carried) = done;
    };

    auto steps = scf::ForOp::create(b, loop.getLowerBound(), loop.getUpperBound(), loop.getStep(),
                                    save(), [](auto &&...) {});
    b.setInsertionPointToStart(steps.getBody());
    restore(steps.getRegionIterArgs());
    // This step's products run on into the next, and only the last step's free their slots.
    auto waitForLastStep = [&] {
      waitFor(running.size(), [&](Value x) -> Value & { return fresh[x]; });
    };
    emitStep(steps.getInductionVar(), 0,
             running.empty() ? function_ref<void()>() : waitForLastStep);
    for (auto &[slots, counter] : counters)
      counter = rotated(b, counter, 1, slots);
    scf::YieldOp::create(b, save());

    b.setInsertionPointAfter(steps);
    restore(steps.getResults());
    if (!running.empty())
      waitFor(0, [&](Value x) -> Value & { return history[x][0]; });
    for (auto &[batch, parts] : batches)
      for (unsigned lead = batch.due; lead < batch.issued; ++lead)
        AwaitOp::create(b, parts.first, slotOf(batch, lead), batch.issued - lead - 1, parts.second);
    loop.replaceAllUsesWith(
        llvm::map_to_vector(loop.getRegionIterArgs(), [&](Value x) { return history[x][0]; }));
    loop.erase();
  }

  Pipeline pipeline;
  const LoopStages &stages;
  mutable scf::ForOp loop;
  ArithBuilder b;

  DenseSet<Operation *> repeatable;
  DenseSet<Operation *> hoisted; ///< Commits and waits, which the step makes for itself.
  DenseMap<Operation *, Group> groups;
  std::map<Group, SmallVector<Operation *>> members;
  bool waitsForLaterStage =
      false; ///< Whether a stage uses what a later one makes in the same step.
  llvm::MapVector<AllocOp, AllocOp> rings;
  std::map<Batch, std::pair<Value, SmallVector<Value>>> batches; ///< A queue, and what it fills.
  DenseMap<Operation *, Batch> batchOf;

  int64_t prologueStep = 0;
  /// What each value was in the steps before this one, the latest first; and what it is in this
  /// one.
  llvm::MapVector<Value, SmallVector<Value>> history;
  DenseMap<Value, Value> fresh;
  std::map<unsigned, Value> counters; ///< The step's number, modulo each number of slots.
};

} // namespace

void expand(Pipeline pipeline) {
  countTrips(pipeline.stages.loop);
  Expander(std::move(pipeline)).run();
}

} // namespace mlir::tile
