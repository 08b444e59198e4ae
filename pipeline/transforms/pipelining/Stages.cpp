#include "pipeline/transforms/pipelining/Stages.h"

#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Schedule.h"

namespace mlir::tile {

void recordDepth(scf::ForOp loop, unsigned buffers, ArrayRef<AllocOp> rings) {
  auto kernel = loop->getParentOfType<func::FuncOp>();
  Builder b(loop);
  SmallVector<Attribute> loops;
  if (auto earlier = kernel->getAttrOfType<ArrayAttr>(attr::loops))
    llvm::append_range(loops, earlier);
  FileLineColLoc position = sourcePosition(loop.getLoc());
  int64_t line = position ? position.getLine() : 0;
  auto isSame = [&](Attribute one) {
    return cast<DenseI64ArrayAttr>(one)[0] == line && cast<DenseI64ArrayAttr>(one)[1] >= buffers;
  };
  if (llvm::none_of(loops, isSame))
    loops.push_back(b.getDenseI64ArrayAttr({line, buffers}));
  kernel->setAttr(attr::loops, b.getArrayAttr(loops));
  for (AllocOp ring : rings)
    attr::ringOf.set(ring, loop.getLoc());
}

/// A read with no mark goes as early as it can. Any other op goes as late as it can.
static void followMarks(LoopStages &stages, int64_t last) {

  auto marked = [](Operation &op) { return isa<AwaitOp>(op) ? std::nullopt : markedStage(&op); };
  for (Operation &op : stages.loop.getOps())
    if (marked(op))
      stages.fix(&op);
  for (Operation &op : stages.loop.getOps())
    if (std::optional<int64_t> stage = marked(op))
      stages.advance(&op, last - *stage);
  for (Operation *read : stages.tileReads()) {
    LoopStages trial = stages;
    if (!marked(*read))
      trial.advanceRead(read, last, /*fillsRing=*/true);
    auto isKept = [&](Operation &op) {
      return !marked(op) || trial.leadOf(&op) == stages.leadOf(&op);
    };
    if (!trial.findHazard() && llvm::all_of(stages.loop.getOps(), isKept))
      stages = trial;
  }
}

static void followSchedule(LoopStages &stages) {
  for (Operation *step : stages.tileReads())
    step->walk([&](AccessOpInterface access) {
      ReadAttr read = plannedRead(access);
      if (unsigned depth = read.getStages().value_or(1); depth > 1)
        stages.advanceRead(step, depth - 1, /*fillsRing=*/!isOff(read.getRing()));
      // The prologue's copies of it will stand in the loop around this one, whose stages differ.
      access->removeAttr(attr::site);
    });
}

static unsigned countBuffers(const LoopStages &stages) {
  unsigned buffers = 1;
  auto count = [&](Operation *op) {
    buffers = std::max(buffers, stages.leadOf(op) - stages.lastUseOf(op) + 1);
  };
  llvm::for_each(stages.tileReads(), count);
  for (Operation &op : stages.loop.getOps())
    if (markedStage(&op) && llvm::any_of(op.getResults(), isTile) &&
        llvm::none_of(op.getUsers(), llvm::IsaPred<scf::YieldOp>))
      count(&op);
  return buffers;
}

FailureOr<Pipeline> stagesOf(scf::ForOp loop) {
  std::optional<int64_t> depth = getInteger(loop, attr::stages),
                         last = getInteger(loop, attr::lastStage);
  loop->removeAttr(attr::stages);
  loop->removeAttr(attr::lastStage);
  LoopStages stages(loop);
  if (last)
    followMarks(stages, std::max(*last, depth.value_or(1) - 1));
  else
    followSchedule(stages);

  if (std::optional<Hazard> hazard = stages.longestLead() ? stages.findHazard() : std::nullopt)
    return (hazard->early->emitError()
            << "this op cannot run early, as the loop's schedule demands: " << hazard->cause().text
            << "; or leave the loop to \"auto\"")
               .attachNote(hazard->passed->getLoc())
           << "it would overtake this op";

  unsigned buffers = stages.longestLead() ? countBuffers(stages) : 1;
  if (last && depth && buffers != *depth && !stages.tileReads().empty())
    return loop.emitError() << "this loop's schedule needs " << buffers
                            << (buffers > 1 ? " buffers" : " buffer")
                            << ", which tile.stages contradicts; remove one of the two";
  return Pipeline{stages, buffers};
}

} // namespace mlir::tile
