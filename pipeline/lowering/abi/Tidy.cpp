#include "pipeline/ir/RuleSet.h"
#include "pipeline/lowering/Passes.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TIDY
#include "pipeline/lowering/Passes.h.inc"

namespace {
/// Orders a block's arithmetic so that each result is finished before the next is begun, and just
/// before it is stored. A tile's ops would otherwise keep a tile of temporaries for each step.
class Orderer {
public:
  static void order(Block *block) {
    Orderer orderer;
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(*block)))
      orderer.visit(op);
  }

private:
  void visit(Operation *op) {
    if (!op->getNumRegions() && !op->hasTrait<OpTrait::IsTerminator>() && isPure(op)) {
      waiting.insert(op);
      return run.push_back(op);
    }
    SmallVector<Operation *> needed;
    op->walk([&](Operation *nested) {
      for (Value operand : nested->getOperands())
        needed.push_back(operand.getDefiningOp());
    });
    for (Operation *one : needed)
      place(one, op);
    // Arithmetic is not put off past what may take time, and so may run under it.
    if (!op->getNumResults() && !op->hasTrait<OpTrait::IsTerminator>() &&
        !isa<gpu::BarrierOp, LoopLikeOpInterface>(op))
      return;
    auto isResult = [&](Operation *one) {
      return one->use_empty() || llvm::any_of(one->getUsers(), [&](Operation *user) {
               return !waiting.contains(user);
             });
    };
    for (Operation *result : llvm::filter_to_vector(std::exchange(run, {}), isResult))
      place(result, op);
  }

  /// Moves `root`, if it is waiting, to just before `end`, after what it needs.
  void place(Operation *root, Operation *end) {
    for (SmallVector<Operation *> stack(waiting.contains(root), root); !stack.empty();) {
      Operation *op = stack.back();
      OperandRange operands = op->getOperands();
      auto missing =
          llvm::find_if(operands, [&](Value x) { return waiting.contains(x.getDefiningOp()); });
      if (missing != operands.end())
        stack.push_back((*missing).getDefiningOp());
      else if (waiting.erase(stack.pop_back_val()))
        op->moveBefore(end);
    }
  }

  SmallVector<Operation *> run;
  DenseSet<Operation *> waiting;
};
} // namespace

namespace {
struct TidyPass : impl::TidyBase<TidyPass> {
  void runOnOperation() override {
    // Merging comes first: it is the cheaper, and leaves far less to fold.
    IRRewriter rewriter(&getContext());
    eliminateCommonSubExpressions(rewriter, getAnalysis<DominanceInfo>(), getOperation());
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal().setMaxIterations(1).setRegionSimplificationLevel(
        GreedySimplifyRegionLevel::Disabled);
    (void)RuleSet(RewritePatternSet(&getContext())).apply(getOperation(), config);
    getOperation().walk(Orderer::order);
  }
};
} // namespace
} // namespace mlir::tile
