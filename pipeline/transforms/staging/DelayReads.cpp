#include "pipeline/analysis/Operands.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/transforms/Passes.h"

namespace mlir::tile {

#define GEN_PASS_DEF_DELAYREADS
#include "pipeline/transforms/Passes.h.inc"

namespace {
struct DelayReadsPass : impl::DelayReadsBase<DelayReadsPass> {
  void runOnTileKernel() override {
    SmallVector<LoadOp> loads;
    getOperation().walk([&](LoadOp load) {
      if (isOn(plannedRead(load).getLate()))
        loads.push_back(load);
    });
    for (LoadOp load : loads) {
      std::optional<Delay> delay = Delay::of(load);
      if (!delay) {
        warnOfUnmetSchedule(load, "a late read");
        continue;
      }
      for (Operation *op : delay->moved)
        op->moveBefore(delay->place);
      explain(load) << "read: it follows the products before its own, to reuse their buffers";
    }
  }
};
} // namespace

} // namespace mlir::tile
