#include "pipeline/frontend/Passes.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace mlir::tile {
#define GEN_PASS_DEF_IMPORTGRID
#include "pipeline/frontend/Passes.h.inc"

static FailureOr<scf::ForallOp> findGrid(func::FuncOp kernel) {
  auto grids = kernel.getOps<scf::ForallOp>();
  if (grids.empty())
    return kernel.emitError("a kernel needs one scf.forall, its grid; if this function is a "
                            "helper, mark it private");
  scf::ForallOp grid = *grids.begin();
  if (Operation *next = grid->getNextNode(); !isa<func::ReturnOp>(next))
    return next->emitError("only return may follow the grid; move this into the scf.forall, or "
                           "into a kernel of its own");
  for (Operation &op : llvm::make_range(grid->getBlock()->begin(), grid->getIterator())) {
    WalkResult walk = op.walk([](Operation *nested) {
      if (isa<cf::AssertOp>(nested) || !hasEffect<MemoryEffects::Write>(nested))
        return WalkResult::advance();
      return WalkResult(nested->emitError("code before the grid may not write memory; move this "
                                          "into the scf.forall"));
    });
    if (walk.wasInterrupted())
      return failure();
  }
  return grid;
}

static LogicalResult importGrid(scf::ForallOp forall) {
  ArithBuilder b(forall);
  SmallVector<Value> lows = forall.getLowerBound(b), highs = forall.getUpperBound(b);
  SmallVector<Value> steps = forall.getStep(b), counts;
  for (auto [low, high, step] : llvm::zip(lows, highs, steps)) {
    Value positive = b.lt(0, step);
    if (matchPattern(positive, m_Zero()))
      return forall.emitError("the grid's steps must be positive");
    if (!matchPattern(positive, m_One()))
      RequireOp::create(b, positive, "the grid's steps must be positive");
    Value span = b.sub(b.max(high, low), low);
    counts.push_back(
        matchPattern(step, m_One())
            ? span
            : b.select(b.eq(span, 0), 0, b.add(b.divUnsigned(b.sub(span, 1), step), 1)));
  }

  auto grid = GridOp::create(b, counts);
  Block *body = b.createBlock(&grid.getRegion());
  for (auto [variable, low, step] : llvm::zip(forall.getInductionVars(), lows, steps)) {
    Value ordinal = body->addArgument(b.getIndexType(), variable.getLoc());
    variable.replaceAllUsesWith(b.add(low, b.mul(ordinal, step)));
  }
  forall.getTerminator().erase();
  body->getOperations().splice(body->end(), forall.getBody()->getOperations());
  forall.erase();
  return success();
}

namespace {
struct ImportGridPass : impl::ImportGridBase<ImportGridPass> {
  void runOnTileKernel() override {
    func::FuncOp kernel = getOperation();
    FailureOr<scf::ForallOp> grid = findGrid(kernel);
    if (failed(grid) || failed(importGrid(*grid)))
      return signalPassFailure();
    for (auto assertion : llvm::make_early_inc_range(kernel.getOps<cf::AssertOp>())) {
      ArithBuilder b(assertion);
      RequireOp::create(b, assertion.getArg(), assertion.getMsg());
      assertion.erase();
    }
  }
};
} // namespace
} // namespace mlir::tile
