#include "pipeline/Passes.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TIDY
#include "pipeline/Passes.h.inc"

/// Moves the ops of `run`, which end before `end`, so that each result is finished before the next
/// is begun. A tile's ops otherwise keep a whole tile of temporaries alive for each of their steps.
static void orderDepthFirst(ArrayRef<Operation *> run, Operation *end) {
  DenseSet<Operation *> waiting(run.begin(), run.end());
  auto isResult = [&](Operation *op) {
    return llvm::any_of(op->getUsers(), [&](Operation *user) { return !waiting.contains(user); });
  };
  SmallVector<Operation *> stack = llvm::filter_to_vector(
      llvm::reverse(run), [&](Operation *op) { return op->use_empty() || isResult(op); });
  while (!stack.empty()) {
    Operation *op = stack.back();
    auto operands = op->getOperands();
    auto missing =
        llvm::find_if(operands, [&](Value x) { return waiting.contains(x.getDefiningOp()); });
    if (missing != operands.end())
      stack.push_back((*missing).getDefiningOp());
    else if (waiting.erase(stack.pop_back_val()))
      op->moveBefore(end);
  }
}

static void orderArithmetic(Block *block) {
  SmallVector<Operation *> run;
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(*block)))
    if (!op->getNumRegions() && !op->hasTrait<OpTrait::IsTerminator>() && isPure(op))
      run.push_back(op);
    else
      orderDepthFirst(std::exchange(run, {}), op);
}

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
    getOperation().walk(orderArithmetic);
  }
};
} // namespace
} // namespace mlir::tile
