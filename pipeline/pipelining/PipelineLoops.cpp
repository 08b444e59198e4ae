// With N buffers, a loop becomes:
//
//   issue iterations 0 .. N-2
//   for each iteration i:
//     await i
//     issue i + N-1, into the slot that i - 1 used      (last, if products are left in flight)
//     the body, reading slot i mod N
//   await what is still committed
//
// An issue does nothing, but still commits, if its iteration does not exist.
#include "pipeline/Builder.h"
#include "pipeline/Passes.h"
#include "pipeline/Target.h"
#include "pipeline/dialect/Annotations.h"
#include "pipeline/pipelining/Lookahead.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PIPELINELOOPS
#include "pipeline/Passes.h.inc"

/// Past four buffers the hand-written Hopper matmul gains nothing. Registers hold one tile ahead.
constexpr int64_t autoSharedDepth = 4;
constexpr int64_t autoRegisterDepth = 2;

namespace {
class Pipeliner {
public:
  Pipeliner(scf::ForOp loop, Lookahead lookahead, unsigned depth, bool ordered)
      : loop(loop), plan(std::move(lookahead)), depth(depth), ordered(ordered), b(loop),
        deferred(findDeferrableWaits(loop, plan)) {}

  void run() {
    allocate();
    State state = prologue();
    SmallVector<Value> initial = state.flatten();
    state = state.refilled(carry(initial));
    steadyState(state);
    drain(state.refilled(loop.getResults().take_back(initial.size())).slot);
  }

private:
  /// What the pipelined loop carries besides its own values.
  struct State {
    Value slot, previousSlot;
    Value exists, variable;     ///< Of the next iteration to issue.
    SmallVector<Value> carried; ///< Likewise.
    SmallVector<Value> waiting; ///< Loaded tiles, the oldest first.

    SmallVector<Value> flatten() const {
      SmallVector<Value> all{slot, previousSlot, exists, variable};
      llvm::append_range(all, llvm::concat<const Value>(carried, waiting));
      return all;
    }
    State refilled(ValueRange all) const {
      return {all[0],
              all[1],
              all[2],
              all[3],
              all.slice(4, carried.size()),
              all.take_back(waiting.size())};
    }
  };

  void allocate() {
    auto entry = OpBuilder::atBlockBegin(&loop->getParentOfType<func::FuncOp>().front());
    for (Fetch fetch : plan.fetches) {
      BufferType one = fetch.copy.getBuffer().getType();
      auto type = BufferType::get(one.getTile(), depth, one.getSwizzle());
      rings.push_back(AllocOp::create(b, fetch.copy.getLoc(), type));
      if (ordered)
        rings.back().getDefiningOp()->setAttr(attr::ordered, b.getUnitAttr());
      Engine engine = fetch.copy.getQueue().getType().getEngine();
      Group &group = groups[engine];
      if (!group.queue)
        group.queue =
            QueueOp::create(entry, loop.getLoc(), QueueType::get(b.getContext(), engine, depth));
      group.rings.push_back(rings.back());
    }
  }

  State prologue() {
    State state{b.i32(0), b.i32(depth - 1), precedesEnd(loop.getLowerBound()),
                loop.getLowerBound()};
    for (BlockArgument argument : plan.carried)
      state.carried.push_back(loop.getTiedLoopInit(argument)->get());
    for (unsigned slot = 0; slot + 1 < depth; ++slot)
      issue(state, b.i32(slot));
    return state;
  }

  Value precedesEnd(Value variable) {
    return loop.getUnsignedCmp() ? b.ltUnsigned(variable, loop.getUpperBound())
                                 : b.lt(variable, loop.getUpperBound());
  }

  /// Issues the next iteration's loads, and moves `state` on to the one after.
  void issue(State &state, Value slot) {
    auto exists = scf::IfOp::create(
        b, state.exists,
        [&](OpBuilder &nested, Location loc) {
          scf::YieldOp::create(nested, loc, cloneLoads(nested, state, slot));
        },
        [&](OpBuilder &nested, Location loc) {
          SmallVector<Value> unused = state.carried;
          for (LoadOp load : plan.loads)
            unused.push_back(ArithBuilder(loc, nested).constant(load.getType(), 0));
          scf::YieldOp::create(nested, loc, unused);
        });
    state.carried = ValueRange(exists.getResults()).take_front(plan.carried.size());
    llvm::append_range(state.waiting, exists.getResults().take_back(plan.loads.size()));
    for (auto &[engine, group] : groups)
      CommitOp::create(b, group.queue, slot);

    // Compares the distance left with the step, because their sum may overflow.
    Value left = b.sub(loop.getUpperBound(), state.variable);
    state.exists = b.both(state.exists, b.ltUnsigned(loop.getStep(), left));
    state.variable = b.add(state.variable, loop.getStep());
  }

  /// Gives the next carried values, then the loaded tiles.
  SmallVector<Value> cloneLoads(OpBuilder &nested, const State &state, Value slot) {
    IRMapping early;
    early.map(loop.getInductionVar(), state.variable);
    early.map(plan.carried, state.carried);
    for (Operation *op : plan.addressing)
      nested.clone(*op, early);
    for (auto [fetch, ring] : llvm::zip(plan.fetches, rings)) {
      Value buffer = SlotOp::create(nested, ring.getLoc(), ring, slot);
      auto copy = cast<CopyAsyncOp>(nested.clone(*fetch.copy, early));
      copy.getBufferMutable().set(buffer);
      copy.getQueueMutable().set(groups[copy.getQueue().getType().getEngine()].queue);
      copy.getSlotMutable().set(slot);
    }
    SmallVector<Value> results;
    for (BlockArgument argument : plan.carried)
      results.push_back(early.lookupOrDefault(loop.getTiedLoopYieldedValue(argument)->get()));
    for (LoadOp load : plan.loads)
      results.push_back(early.lookup(load.getResult()));
    return results;
  }

  /// Makes the loop carry more values, and gives them as its body sees them.
  ValueRange carry(ValueRange initial) {
    IRRewriter rewriter(loop);
    auto unchanged = [](OpBuilder &, Location, ArrayRef<BlockArgument> added) {
      return SmallVector<Value>(added.begin(), added.end());
    };
    SmallVector<unsigned> numbers =
        llvm::map_to_vector(plan.carried, [](BlockArgument x) { return x.getArgNumber(); });
    loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(rewriter, initial, false, unchanged));
    for (auto [argument, number] : llvm::zip(plan.carried, numbers))
      argument = loop.getBody()->getArgument(number);
    return loop.getRegionIterArgs().take_back(initial.size());
  }

  void steadyState(State state) {
    Block *body = loop.getBody();
    b.setInsertionPointToStart(body);
    for (auto &[engine, group] : groups)
      AwaitOp::create(b, group.queue, state.slot, depth - 2, group.rings);
    SmallVector<Value> buffers;
    for (Value ring : rings)
      buffers.push_back(SlotOp::create(b, ring, state.slot));

    // A tile's registers are free once it is stored, and a slot once its product is done.
    for (auto store : loop.getOps<StoreSharedOp>())
      if (llvm::is_contained(plan.loads, store.getValue().getDefiningOp<LoadOp>()) && rings.empty())
        b.setInsertionPointAfter(store);
    if (!deferred.empty())
      deferWaits();
    SmallVector<Value> current(ArrayRef(state.waiting).take_front(plan.loads.size()));
    state.waiting.erase(state.waiting.begin(), state.waiting.begin() + current.size());
    issue(state, state.previousSlot);

    b.setInsertionPoint(body->getTerminator());
    state.previousSlot = std::exchange(state.slot, nextSlot(state.slot));
    SmallVector<Value> next = state.flatten();
    body->getTerminator()->setOperands(loop.getNumResults() - next.size(), next.size(), next);

    for (auto [load, tile] : llvm::zip(plan.loads, current))
      load->replaceAllUsesWith(ValueRange(tile));
    for (auto [fetch, buffer] : llvm::zip(plan.fetches, buffers)) {
      fetch.copy.getBuffer().replaceAllUsesWith(buffer);
      for (Operation *op :
           std::initializer_list<Operation *>{fetch.await, fetch.commit, fetch.copy})
        op->erase();
    }
  }

  /// One wait, at the end of the body, lets this iteration's products run on into the next.
  void deferWaits() {
    SmallVector<Value> accs;
    for (MmaWaitOp wait : deferred) {
      accs.push_back(wait.getAccs()[0]);
      inFlight.push_back(wait->use_begin()->getOperandNumber());
      for (Value buffer : wait.getBuffers()) {
        auto *fetch =
            llvm::find_if(plan.fetches, [&](Fetch one) { return one.copy.getBuffer() == buffer; });
        beingRead.push_back(fetch == plan.fetches.end() ? buffer
                                                        : rings[fetch - plan.fetches.begin()]);
      }
    }
    b.setInsertionPoint(loop.getBody()->getTerminator());
    auto merged = MmaWaitOp::create(b, ValueRange(accs).getTypes(), accs, accs.size(), beingRead);
    for (auto [wait, acc] : llvm::zip(deferred, merged.getResults())) {
      wait->replaceAllUsesWith(ValueRange(acc));
      wait.erase();
    }
  }

  void drain(Value slot) {
    b.setInsertionPointAfter(loop);
    if (!inFlight.empty()) {
      auto accs =
          llvm::map_to_vector(inFlight, [&](unsigned i) -> Value { return loop.getResult(i); });
      auto wait = MmaWaitOp::create(b, ValueRange(accs).getTypes(), accs, 0, beingRead);
      for (auto [acc, done] : llvm::zip(accs, wait.getResults()))
        acc.replaceAllUsesExcept(done, wait);
    }
    for (unsigned pending = depth - 1; pending-- > 0; slot = nextSlot(slot))
      for (auto &[engine, group] : groups)
        AwaitOp::create(b, group.queue, slot, pending, group.rings);
  }

  Value nextSlot(Value slot) { return b.select(b.eq(slot, depth - 1), 0, b.add(slot, 1)); }

  /// The copies that one engine makes in an iteration are committed together.
  struct Group {
    Value queue;
    SmallVector<Value> rings;
  };

  scf::ForOp loop;
  Lookahead plan;
  unsigned depth;
  bool ordered;
  ArithBuilder b;
  SmallVector<MmaWaitOp> deferred;
  SmallVector<Value> rings; ///< One for each fetch.
  llvm::MapVector<Engine, Group> groups;
  SmallVector<unsigned> inFlight; ///< The loop's results that are still being computed at its end.
  SmallVector<Value> beingRead;
};
} // namespace

static int64_t chooseDepth(const Lookahead &lookahead, func::FuncOp kernel, const Chip &chip) {
  int64_t slotBytes = 0;
  for (Fetch fetch : lookahead.fetches)
    slotBytes += fetch.copy.getBuffer().getType().getSlotBytes();
  int64_t depth = lookahead.loads.empty() ? autoSharedDepth : autoRegisterDepth;
  depth = std::min(depth, chip.sharedBytes / std::max<int64_t>(slotBytes, 1));
  return std::min(depth, getInteger(kernel, attr::maxStages).value_or(depth));
}

namespace {
struct PipelineLoopsPass : impl::PipelineLoopsBase<PipelineLoopsPass> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    const Target *target = targetOf(kernel);
    if (!target)
      return signalPassFailure();
    SmallVector<scf::ForOp> loops;
    kernel.walk([&](scf::ForOp loop) { loops.push_back(loop); });

    Builder b(kernel);
    SmallVector<Attribute> pipelined;
    for (scf::ForOp loop : loops) {
      std::optional<int64_t> ordered = getInteger(loop, attr::stages);
      loop->removeAttr(attr::stages);
      if (ordered == 1 || (!ordered && holdsLoadingLoop(loop)))
        continue;
      FailureOr<Lookahead> lookahead = findLookahead(loop, ordered.has_value());
      if (failed(lookahead))
        return signalPassFailure();
      int64_t depth = ordered.value_or(chooseDepth(*lookahead, kernel, target->chip));
      if (lookahead->empty() || depth < 2)
        continue;
      FileLineColLoc position = sourcePosition(loop.getLoc());
      pipelined.push_back(b.getDenseI64ArrayAttr({position ? position.getLine() : 0, depth}));
      Pipeliner(loop, std::move(*lookahead), depth, ordered.has_value()).run();
    }
    if (!pipelined.empty())
      kernel->setAttr(attr::loops, b.getArrayAttr(pipelined));
    kernel.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (isOpTriviallyDead(op))
        op->erase();
    });
  }

  /// "auto" spends the memory on the innermost loops.
  static bool holdsLoadingLoop(scf::ForOp loop) {
    return loop
        .walk([&](AccessOpInterface access) {
          bool inner =
              isa<LoadOp, CopyAsyncOp>(access) && access->getParentOfType<scf::ForOp>() != loop;
          return inner ? WalkResult::interrupt() : WalkResult::advance();
        })
        .wasInterrupted();
  }
};
} // namespace
} // namespace mlir::tile
