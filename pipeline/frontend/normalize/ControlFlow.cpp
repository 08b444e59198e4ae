// The other ops of scf become scf.for and scf.if.

#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Loops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"

namespace mlir::tile {

static LogicalResult innerForall(scf::ForallOp op, PatternRewriter &rewriter) {
  return scf::forallToForLoop(rewriter, op);
}

static LogicalResult parallel(scf::ParallelOp op, PatternRewriter &b) {
  Operation *reduce = op.getBody()->getTerminator();
  auto fill = [&](OpBuilder &nested, Location, ValueRange variables, ValueRange totals) {
    IRMapping values;
    values.map(op.getInductionVars(), variables);
    auto copy = [&](Block &block) {
      for (Operation &one : block.without_terminator())
        nested.clone(one, values);
    };
    copy(*op.getBody());
    scf::ValueVector next;
    for (auto [total, term, region] :
         llvm::zip(totals, reduce->getOperands(), reduce->getRegions())) {
      values.map(region.getArguments(), ValueRange{total, values.lookupOrDefault(term)});
      copy(region.front());
      next.push_back(values.lookupOrDefault(region.front().getTerminator()->getOperand(0)));
    }
    return next;
  };
  b.replaceOp(op, scf::buildLoopNest(b, op.getLoc(), op.getLowerBound(), op.getUpperBound(),
                                     op.getStep(), op.getInitVals(), fill)
                      .results);
  return success();
}

/// Moves a region's one block to the insertion point, and gives what it yields.
static SmallVector<Value> inlineHere(Region &region, PatternRewriter &b) {
  Operation *yield = region.front().getTerminator();
  b.inlineBlockBefore(&region.front(), b.getInsertionBlock(), b.getInsertionPoint());
  SmallVector<Value> results = yield->getOperands();
  b.eraseOp(yield);
  return results;
}

static LogicalResult executeRegion(scf::ExecuteRegionOp op, PatternRewriter &b) {
  if (op->hasAttr(attr::helper))
    return failure();
  b.replaceOp(op, inlineHere(op.getRegion(), b));
  return success();
}

static SmallVector<Value> casesFrom(scf::IndexSwitchOp op, unsigned first, PatternRewriter &b) {
  if (first == op.getNumCases())
    return inlineHere(op.getDefaultRegion(), b);
  Value matches = ArithBuilder(op.getLoc(), b).eq(op.getArg(), op.getCases()[first]);
  auto branch = scf::IfOp::create(b, op.getLoc(), op.getResultTypes(), matches, false, false);
  OpBuilder::InsertionGuard restore(b);
  b.inlineRegionBefore(op.getCaseRegions()[first], branch.getThenRegion(),
                       branch.getThenRegion().end());
  b.createBlock(&branch.getElseRegion());
  scf::YieldOp::create(b, op.getLoc(), casesFrom(op, first + 1, b));
  return branch.getResults();
}

static LogicalResult indexSwitch(scf::IndexSwitchOp op, PatternRewriter &b) {
  b.replaceOp(op, casesFrom(op, 0, b));
  return success();
}

/// A branch on whether a loop's variable is below its bound is always taken.
static LogicalResult foregoneBranch(scf::IfOp op, PatternRewriter &b) {
  auto test = op.getCondition().getDefiningOp<arith::CmpIOp>();
  scf::ForOp loop = test ? loopCountedBy(test.getLhs()) : nullptr;
  // In a loop with hand-written stages, the branch holds the mark of the ops in it.
  if (!loop || test.getRhs() != loop.getUpperBound() ||
      test.getPredicate() !=
          (loop.getUnsignedCmp() ? arith::CmpIPredicate::ult : arith::CmpIPredicate::slt) ||
      markedStage(op))
    return failure();
  b.replaceOp(op, inlineHere(op.getThenRegion(), b));
  return success();
}

void populateControlFlowRules(RewritePatternSet &patterns) {
  patterns.add(innerForall).add(parallel).add(executeRegion).add(indexSwitch).add(foregoneBranch);
}

} // namespace mlir::tile
