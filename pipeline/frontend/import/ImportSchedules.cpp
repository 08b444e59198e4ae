#include "pipeline/frontend/Passes.h"
#include "pipeline/ir/Annotations.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tile {

#define GEN_PASS_DEF_IMPORTSCHEDULES
#include "pipeline/frontend/Passes.h.inc"

namespace {
/// The first stage in which a value exists, and the marked op that makes it so.
struct Arrival {
  int64_t stage = 0;
  Operation *cause = nullptr;
};
} // namespace

/// What an iteration gets from the one before is there a stage sooner.
static LogicalResult checkOrder(scf::ForOp loop) {
  DenseMap<Value, Arrival> arrivals;
  for (bool changed = true; std::exchange(changed, false);) {
    for (Operation &op : loop.getBody()->without_terminator()) {
      Arrival ready;
      op.walk([&](Operation *nested) {
        for (Value operand : nested->getOperands())
          if (Arrival one = arrivals.lookup(operand); one.stage > ready.stage)
            ready = one;
      });
      std::optional<int64_t> stage = getInteger(&op, attr::stage);
      if (stage && *stage < ready.stage)
        return (op.emitError() << "this op is in stage " << *stage
                               << ", and uses a value that does not exist until stage "
                               << ready.stage << "; give it tile.stage = " << ready.stage
                               << " or more")
                   .attachNote(ready.cause->getLoc())
               << "the value comes from this op, in stage "
               << *getInteger(ready.cause, attr::stage);
      for (Value result : op.getResults())
        arrivals[result] = stage ? Arrival{*stage, &op} : ready;
    }
    for (auto [carried, next] : llvm::zip(loop.getRegionIterArgs(), loop.getYieldedValues()))
      if (Arrival one = arrivals.lookup(next); --one.stage > arrivals.lookup(carried).stage)
        arrivals[carried] = one, changed = true;
  }
  return success();
}

static LogicalResult importSchedule(scf::ForOp loop) {
  if (llvm::none_of(loop.getOps(), [](Operation &op) { return op.hasAttr(attr::stage); }))
    return success();
  if (failed(checkOrder(loop)))
    return failure();
  int64_t last = 0;
  for (Operation &op : loop.getOps())
    if (std::optional<int64_t> stage = getInteger(&op, attr::stage)) {
      last = std::max(last, *stage);
      op.removeAttr(attr::stage);
      markStage(&op, *stage);
    }
  setInteger(loop, attr::lastStage, last);
  return success();
}

namespace {
struct ImportSchedulesPass : impl::ImportSchedulesBase<ImportSchedulesPass> {
  void runOnOperation() override {
    if (getOperation()
            .walk([](scf::ForOp loop) { return WalkResult(importSchedule(loop)); })
            .wasInterrupted())
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::tile
