#include "pipeline/Passes.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TIDY
#include "pipeline/Passes.h.inc"

namespace {
struct TidyPass : impl::TidyBase<TidyPass> {
  void runOnOperation() override {
    // Merging comes first: it is the cheaper, and leaves far less to fold.
    IRRewriter rewriter(&getContext());
    eliminateCommonSubExpressions(rewriter, getAnalysis<DominanceInfo>(), getOperation());
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal().setMaxIterations(1).setRegionSimplificationLevel(
        GreedySimplifyRegionLevel::Disabled);
    (void)applyPatternsGreedily(getOperation(), FrozenRewritePatternSet(), config);
  }
};
} // namespace
} // namespace mlir::tile
