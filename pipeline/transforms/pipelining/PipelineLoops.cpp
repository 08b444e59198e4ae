#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Loops.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/transforms/Passes.h"
#include "pipeline/transforms/pipelining/Stages.h"

#include "llvm/Support/FormatVariadic.h"

#include <set>

namespace mlir::tile {

#define GEN_PASS_DEF_PIPELINELOOPS
#include "pipeline/transforms/Passes.h.inc"

/// Draws which iteration each stage works on in each step, for a loop of a few trips.
static void drawStages(const Pipeline &pipeline) {
  const LoopStages &stages = pipeline.stages;
  int64_t longest = stages.longestLead(), trips = longest + 2;
  SmallVector<std::set<unsigned>> lines(longest + 1);
  int64_t firstStage = 0;
  for (Operation &op : stages.loop.getOps()) {
    std::optional<int64_t> mark = isa<AwaitOp>(op) ? std::nullopt : markedStage(&op);
    FileLineColLoc position = sourcePosition(op.getLoc());
    if (position &&
        (mark || isa<AccessOpInterface, ProductOpInterface, ReduceOp, ScanOp, scf::ForOp>(op)))
      lines[longest - stages.leadOf(&op)].insert(position.getLine());
    if (mark && isa<AccessOpInterface>(op))
      firstStage = std::max<int64_t>(0, *mark + stages.leadOf(&op) - longest);
  }

  explain(stages.loop) << "pipeline: " << pipeline.buffers << " buffers; the iterations of "
                       << trips << " in the prologue | the steady state | the drain:";
  for (auto [stage, numbers] : llvm::enumerate(lines)) {
    std::string row;
    for (int64_t step = -longest; step < trips; ++step) {
      int64_t iteration = step + longest - int64_t(stage);
      row += step == 0 || step == trips - longest ? " |" : "";
      row += llvm::formatv("{0,3}",
                           iteration >= 0 && iteration < trips ? std::to_string(iteration) : ".");
    }
    explain(stages.loop)
        << "pipeline:   stage " << firstStage + int64_t(stage) << ":" << row
        << (numbers.empty() ? ""
                            : llvm::formatv("   line {0}", llvm::iterator_range(numbers)).str());
  }
}

namespace {
struct PipelineLoopsPass : impl::PipelineLoopsBase<PipelineLoopsPass> {
  void runOnTileKernel() override {
    func::FuncOp kernel = getOperation();
    SmallVector<scf::ForOp> loops;
    kernel.walk([&](scf::ForOp loop) { loops.push_back(loop); });
    for (scf::ForOp loop : loops) {
      FailureOr<Pipeline> pipeline = stagesOf(loop);
      if (failed(pipeline))
        return signalPassFailure();
      if (!pipeline->stages.longestLead())
        continue;
      drawStages(*pipeline);
      expand(std::move(*pipeline));
    }
    eraseDeadOps(kernel);
  }
};
} // namespace

} // namespace mlir::tile
