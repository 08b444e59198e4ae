#include "pipeline/ir/Remarks.h"
#include "pipeline/transforms/Passes.h"

namespace mlir::tile {

#define GEN_PASS_DEF_PERSISTBLOCKS
#include "pipeline/transforms/Passes.h.inc"

namespace {
struct PersistBlocksPass : impl::PersistBlocksBase<PersistBlocksPass> {
  void runOnOperation() override {
    for (RolesOp roles : getOperation().getOps<RolesOp>())
      roles.walk([](GridOp grid) {
        grid.setPersistent(true);
        explain(grid) << "grid: each block stays for many iterations, and loads for the next under "
                         "this one's end";
      });
  }
};
} // namespace

} // namespace mlir::tile
