#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Loops.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/RuleSet.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/transforms/Passes.h"
#include "pipeline/transforms/pipelining/Prefix.h"

#include "pipeline/analysis/Rearrangement.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {

#define GEN_PASS_DEF_SPLITLOOPS
#include "pipeline/transforms/Passes.h.inc"

static bool usesTensorEngine(Operation *access) {
  return usesBuffer(access,
                    [](const SharedUse &use) { return use.agent == SharedUse::TensorEngine; });
}

namespace {
/// Finds the bounds, masks and guards that a loop's first trips can do without.
class Splitter {
public:
  explicit Splitter(scf::ForOp loop) : loop(loop), prefix(loop) {
    loop.walk([&](Operation *op) {
      if (auto access = dyn_cast<AccessOpInterface>(op))
        visit(access);
      else if (auto select = dyn_cast<arith::SelectOp>(op); select && isTile(select))
        visit(select);
    });
    worthwhile = savesWork;
    loop.walk([&](scf::IfOp branch) {
      if (branch->hasAttr(attr::guard))
        want(branch.getCondition(), true);
    });
  }

  bool split() {
    if (!worthwhile)
      return false;
    ArithBuilder b(loop);
    Value trips = prefix.build(b);
    IRMapping copies;
    auto steady = cast<scf::ForOp>(b.clone(*loop, copies));
    steady.setUpperBound(trips);
    loop.setLowerBound(trips);
    loop.getInitArgsMutable().assign(steady.getResults());
    for (const auto &[access, inBounds] : inside)
      copies.lookup(access)->setAttr("in_bounds", b.getDenseBoolArrayAttr(inBounds));
    for (auto [condition, truth] : settled)
      copies.lookup(condition).replaceAllUsesWith(b.constant(condition.getType(), truth));
    explain(loop) << "loop: split, so that its first steps need no bounds or masks";
    return true;
  }

private:
  bool keep(Value x, int64_t gap, Value y, bool isUnsigned = false) {
    bool kept = prefix.keepOrdered(x, gap, y, isUnsigned);
    savesWork |= kept && prefix.endedByLast;
    return kept;
  }

  void visit(AccessOpInterface access) {
    // The tensor engine keeps bounds for nothing.
    if (usesTensorEngine(access))
      return;
    SmallVector<bool> &inBounds = inside[access] = SmallVector<bool>(access.getInBounds());
    for (auto [known, dim, size] :
         llvm::zip(inBounds, access.getDims(), access.getTileType().getShape()))
      known =
          known || dim < 0 || keep(access.getIndices()[dim], size, viewOf(access).getSizes()[dim]);
    if (access.getMask())
      want(access.getMask(), true);
  }

  /// A select that masks has a constant for what it hides.
  void visit(arith::SelectOp select) {
    auto isFiller = [](Value tile) {
      return matchPattern(tile, m_Constant()) || (tile.getDefiningOp<vector::BroadcastOp>() &&
                                                  !isTile(tile.getDefiningOp()->getOperand(0)));
    };
    if (isFiller(select.getTrueValue()) != isFiller(select.getFalseValue()))
      want(select.getCondition(), isFiller(select.getFalseValue()));
  }

  void want(Value condition, bool truth) {
    Operation *op = condition.getDefiningOp();
    if (!op || !loop->isAncestor(op) || !seen.insert(condition).second)
      return;
    if (isa<vector::BroadcastOp, vector::ShapeCastOp, vector::TransposeOp>(op) ||
        (truth ? isa<arith::AndIOp>(op) : isa<arith::OrIOp>(op)))
      return void(llvm::for_each(op->getOperands(), [&](Value part) { want(part, truth); }));
    if (isa<arith::XOrIOp>(op) && matchPattern(op->getOperand(1), m_One()))
      return want(op->getOperand(0), !truth);
    auto compare = dyn_cast<arith::CmpIOp>(op);
    if (!compare)
      return;
    using enum arith::CmpIPredicate;
    arith::CmpIPredicate order =
        truth ? compare.getPredicate() : invertPredicate(compare.getPredicate());
    bool descends = llvm::is_contained({sgt, sge, ugt, uge}, order),
         isStrict = llvm::is_contained({slt, sgt, ult, ugt}, order);
    if (order != eq && order != ne &&
        keep(op->getOperand(descends), isStrict, op->getOperand(!descends),
             llvm::is_contained({ult, ule, ugt, uge}, order)))
      settled[condition] = truth;
  }

  scf::ForOp loop;
  Prefix prefix;
  bool savesWork = false, worthwhile = false;
  DenseSet<Value> seen;
  llvm::MapVector<Operation *, SmallVector<bool>> inside;
  llvm::MapVector<Value, bool> settled;
};
} // namespace

static void hoistInvariantScalars(scf::ForOp loop) {
  loop.getBody()->walk([&](Operation *op) {
    if ((isElementwise(op) || isa<arith::ConstantOp>(op)) && !isTile(op->getResult(0)) &&
        llvm::all_of(op->getOperands(), [&](Value x) { return loop.isDefinedOutsideOfLoop(x); }))
      op->moveBefore(loop);
  });
}

static LogicalResult dropGuard(scf::IfOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return failure();
  scf::YieldOp yield = op.thenYield();
  rewriter.inlineBlockBefore(op.thenBlock(), op);
  rewriter.replaceOp(op, yield.getOperands());
  rewriter.eraseOp(yield);
  return success();
}

namespace {
struct SplitLoopsPass : impl::SplitLoopsBase<SplitLoopsPass> {
  void runOnTileKernel() override {
    SmallVector<scf::ForOp> loops;
    if (ScheduleAttr schedule = scheduleOf(getOperation());
        !schedule || isOn(schedule.getSplitLoops()))
      getOperation().walk([&](scf::ForOp loop) { loops.push_back(loop); });
    // Only the innermost of a nest is split, or each level would double the code.
    scf::ForOp lastSplit;
    for (scf::ForOp loop : loops) {
      if ((lastSplit && loop->isAncestor(lastSplit)) || loop->hasAttr(attr::independent) ||
          !hasBoundsOrMasks(loop))
        continue;
      countTrips(loop);
      hoistInvariantScalars(loop);
      if (Splitter(loop).split())
        lastSplit = loop;
    }
    RewritePatternSet patterns(&getContext());
    patterns.add(dropGuard);
    (void)RuleSet(std::move(patterns)).apply(getOperation());
  }

  static bool hasBoundsOrMasks(scf::ForOp loop) {
    auto check = [](Operation *op) {
      return WalkResult(failure((isa<AccessOpInterface>(op) && !usesTensorEngine(op)) ||
                                (isa<arith::SelectOp>(op) && isTile(op->getResult(0)))));
    };
    return loop.walk(check).wasInterrupted();
  }
};
} // namespace

} // namespace mlir::tile
