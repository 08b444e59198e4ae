// A loop whose *head* makes a product and works on it, and whose *tail* adds a second product to an
// accumulator that the head never sees, is rotated:
//
//   head(0); scale the accumulator for 0
//   for i = 1 ..:   start the first product of i
//                   start the second product of i - 1
//                   wait for the first; the rest of head(i), under the second
//                   wait for the second; scale the accumulator for i
//   tail(last)

#include "pipeline/analysis/Buffers.h"
#include "pipeline/analysis/LoopStages.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Loops.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Schedule.h"
#include "targets/nvidia/hopper/Passes.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::tile {

#define GEN_PASS_DEF_OVERLAPPRODUCTS
#include "targets/nvidia/hopper/Passes.h.inc"

namespace {
class Rotator {
public:
  explicit Rotator(scf::ForOp loop) : loop(loop), b(loop) {}

  bool match() {
    auto products = llvm::to_vector(loop.getOps<MmaAsyncOp>());
    if (products.size() != 2 || !isOn(plannedProduct(products[1]).getOverlap()))
      return false;
    first = products[0], second = products[1];
    firstWait = waitOf(first), secondWait = waitOf(second);
    if (firstWait && secondWait && findTail())
      return true;
    warnOfUnmetSchedule(second, "this product to overlap");
    return false;
  }

  void rotate() {
    countTrips(loop);
    for (Operation *op : tail)
      for (Value input : LoopStages(loop).inputsOf(op))
        if (input != acc && !tail.contains(input.getDefiningOp()))
          handed.insert(input);
    if (llvm::any_of(loop.getInductionVar().getUsers(),
                     [&](Operation *user) { return tail.contains(inBody(user)); }))
      handed.insert(loop.getInductionVar());

    b.setInsertionPoint(loop);
    auto runs =
        scf::IfOp::create(b, loop.getResultTypes(), b.lt(0, loop.getUpperBound()), true, true);
    b.setInsertionPointToStart(runs.elseBlock());
    scf::YieldOp::create(b, loop.getInitArgs());

    b.setInsertionPointToStart(runs.thenBlock());
    IRMapping head = headAt(b.index(0), loop.getInitArgs());
    copy(Part::Head, head, nullptr, nullptr);
    copy(Part::Scaling, head, nullptr, nullptr);
    auto steps = scf::ForOp::create(b, b.index(1), loop.getUpperBound(), b.index(1),
                                    stateAfter(head, head.lookup(acc)), [](auto &&...) {});
    b.setInsertionPointToStart(steps.getBody());
    emitStep(steps);

    b.setInsertionPointAfter(steps);
    IRMapping last = tailAt(steps.getResults());
    copy(Part::Tail, last, nullptr, nullptr);
    SmallVector<Value> results = ValueRange(steps.getResults()).take_front(loop.getNumResults());
    results[accNumber] = last.lookup(secondWait.getResult(0));
    scf::YieldOp::create(b, results);
    explain(loop) << "loop: each trip's arithmetic runs under the last trip's second product";
    loop.replaceAllUsesWith(runs.getResults());
    loop.erase();
  }

private:
  enum class Part : uint8_t { Head, Scaling, Tail };

  Operation *inBody(Operation *op) { return loop.getBody()->findAncestorOpInBlock(*op); }

  static MmaWaitOp waitOf(MmaAsyncOp product) {
    auto wait = product->hasOneUse() ? dyn_cast<MmaWaitOp>(*product->user_begin()) : nullptr;
    return wait && wait.getAccs().size() == 1 && !wait.getPending() ? wait : nullptr;
  }

  bool findTail() {
    if (!secondWait->hasOneUse() || !isa<scf::YieldOp>(*secondWait->user_begin()))
      return false;
    accNumber = secondWait->use_begin()->getOperandNumber();
    acc = loop.getRegionIterArg(accNumber);
    // What works on the accumulator, and what holds the second product's operand in its slot.
    SmallVector<Value> pending{acc};
    Value right = wholeOf(second.getB());
    auto receive = right.getDefiningOp<SlotOp>()
                       ? right.getDefiningOp<SlotOp>().getSlot().getDefiningOp<ReceiveOp>()
                       : nullptr;
    if (!receive || receive->getBlock() != loop.getBody() || !isTile(second.getA()))
      return false;
    tail.insert(receive);
    pending.push_back(receive);
    for (ReleaseOp release : loop.getOps<ReleaseOp>())
      if (release.getChannel() == receive.getChannel())
        tail.insert(release);
    while (!pending.empty())
      for (OpOperand &use : pending.pop_back_val().getUses()) {
        Operation *user = inBody(use.getOwner());
        if (isa<scf::YieldOp>(user) ? use.getOperandNumber() != accNumber : user == first)
          return false;
        if (!isa<scf::YieldOp>(user) && tail.insert(user))
          llvm::append_range(pending, user->getResults());
      }
    // Between the starts of the two products, arithmetic would leave the tensor cores idle.
    for (Operation &op : llvm::make_range(loop.getBody()->begin(), second->getIterator()))
      if (isElementwise(&op) &&
          llvm::none_of(op.getOperands(),
                        [&](Value x) { return tail.contains(x.getDefiningOp()); }) &&
          tail.remove(&op))
        scaling.insert(&op);
    // A broadcast is handed on before it spreads.
    for (Operation &op : llvm::reverse(loop.getBody()->without_terminator()))
      if (isa<vector::BroadcastOp, vector::ShapeCastOp>(op) &&
          llvm::all_of(op.getUsers(), [&](Operation *user) { return tail.contains(user); }))
        tail.insert(&op);
    return true;
  }

  /// Clones the ops of a part that come after `after`, up to `last`. Null is the body's end.
  void copy(Part part, IRMapping &values, Operation *after, Operation *last) {
    for (Operation *op = after ? after->getNextNode() : &loop.getBody()->front(); op->getNextNode();
         op = op->getNextNode()) {
      if (part == (tail.contains(op)      ? Part::Tail
                   : scaling.contains(op) ? Part::Scaling
                                          : Part::Head))
        b.clone(*op, values);
      if (op == last)
        break;
    }
  }

  IRMapping headAt(Value trip, ValueRange state) {
    IRMapping values;
    values.map(loop.getInductionVar(), trip);
    values.map(loop.getRegionIterArgs(), state.take_front(loop.getNumResults()));
    return values;
  }
  IRMapping tailAt(ValueRange state) {
    IRMapping values;
    values.map(acc, state[accNumber]);
    values.map(handed, state.take_back(handed.size()));
    return values;
  }
  /// The loop's own carried values, and then those that the head hands to the tail.
  SmallVector<Value> stateAfter(const IRMapping &head, Value sums) {
    auto lookUp = [&](Value x) { return head.lookupOrDefault(x); };
    SmallVector<Value> state = llvm::map_to_vector(loop.getYieldedValues(), lookUp);
    state[accNumber] = sums;
    llvm::append_range(state, llvm::map_range(handed, lookUp));
    return state;
  }

  /// The next operand is narrowed only once the running product is done with its registers. What it
  /// is narrowed from passes through the wait, or the back end would put off computing it.
  void finishHeadBefore(MmaWaitOp wait, IRMapping &head, IRMapping &last) {
    auto narrowing = head.lookupOrDefault(second.getA()).getDefiningOp<arith::TruncFOp>();
    if (!narrowing || !narrowing->use_empty() || !getElementTypeOrSelf(narrowing.getIn()).isF32())
      return;
    OpBuilder at(wait);
    SmallVector<Value> accs{wait.getAccs()[0], narrowing.getIn()};
    auto both = MmaWaitOp::create(at, wait.getLoc(), ValueRange(accs).getTypes(), accs, 0,
                                  wait.getBuffers());
    last.map(secondWait.getResult(0), both.getResult(0));
    wait.erase();
    narrowing->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
    narrowing.getInMutable().set(both.getResult(1));
  }

  void emitStep(scf::ForOp steps) {
    IRMapping head = headAt(steps.getInductionVar(), steps.getRegionIterArgs()),
              last = tailAt(steps.getRegionIterArgs());
    copy(Part::Head, head, nullptr, first);
    copy(Part::Tail, last, nullptr, second);
    copy(Part::Head, head, first, nullptr);
    cast<MmaWaitOp>(head.lookup(firstWait.getOperation())).setPending(1);
    copy(Part::Tail, last, second, nullptr);
    finishHeadBefore(cast<MmaWaitOp>(last.lookup(secondWait.getOperation())), head, last);
    head.map(acc, last.lookup(secondWait.getResult(0)));
    copy(Part::Scaling, head, nullptr, nullptr);
    scf::YieldOp::create(b, stateAfter(head, head.lookup(acc)));
  }

  scf::ForOp loop;
  ArithBuilder b;
  MmaAsyncOp first, second;
  MmaWaitOp firstWait, secondWait;
  Value acc;
  unsigned accNumber = 0;
  llvm::SetVector<Operation *> tail, scaling;
  llvm::SetVector<Value> handed;
};

struct OverlapProductsPass : impl::OverlapProductsBase<OverlapProductsPass> {
  void runOnTileKernel() override {
    getOperation().walk([](scf::ForOp loop) {
      if (Rotator rotator(loop); rotator.match())
        rotator.rotate();
    });
  }
};
} // namespace

} // namespace mlir::tile
