#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/frontend/Passes.h"
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/frontend/normalize/Support.h"
#include "pipeline/frontend/normalize/Symbols.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/FloatFormat.h"
#include "pipeline/ir/RuleSet.h"
#include "pipeline/ir/Simt.h"
#include "pipeline/ir/Target.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

namespace mlir::tile {
#define GEN_PASS_DEF_NORMALIZE
#include "pipeline/frontend/Passes.h.inc"

static bool isCore(Operation *op) {
  return isElementwise(op) || isa_and_present<TileDialect>(op->getDialect()) ||
         isa<func::FuncOp, func::ReturnOp, gpu::PrintfOp, arith::ConstantOp, scf::ForOp, scf::IfOp,
             scf::WhileOp, scf::ExecuteRegionOp, scf::ConditionOp, scf::YieldOp,
             vector::BroadcastOp, vector::TransposeOp, vector::ShapeCastOp, vector::StepOp,
             vector::FromElementsOp, vector::ExtractOp>(op);
}

/// What a thread kernel may have besides.
static bool isPerThread(Operation *op, const Chip &chip) {
  if (isa<gpu::ClusterIdOp, gpu::ClusterDimOp, gpu::ClusterBlockIdOp, gpu::ClusterDimBlocksOp>(op))
    return chip.maxClusterBlocks > 1;
  if (isa<gpu::SubgroupBroadcastOp>(op))
    return chip.readsFirstLane;
  return isa<gpu::ThreadIdOp, gpu::BlockIdOp, gpu::BlockDimOp, gpu::GridDimOp, gpu::BarrierOp,
             gpu::ShuffleOp, simt::PackOp, simt::UnpackOp>(op) ||
         (isa<cf::AssertOp>(op) && chip.hasTraps) ||
         (llvm::is_contained(chip.dialects, op->getName().getDialectNamespace()) &&
          !op->getNumRegions());
}

static LogicalResult refuseOthers(func::FuncOp kernel, const Chip &chip) {
  bool refused = false;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isCore(op) || (isThreadKernel(kernel) && isPerThread(op, chip)))
      return WalkResult::advance();
    StringRef name = op->getName().getStringRef();
    if (isThreadKernel(kernel))
      op->emitError() << name << " is not supported on " << chip.name << "; "
                      << (isa<cf::AssertOp>(op)
                              ? "it cannot stop a kernel, so assert only what the launcher knows, "
                                "outside any region"
                              : "docs/threads.md lists what a thread kernel may use");
    else
      op->emitError() << name << " is not supported in a tile kernel; " << remedyFor(name);
    refused = true;
    return WalkResult::skip();
  });
  return failure(refused);
}

namespace {
/// An assertion that every thread makes, of what the launcher knows, is the launcher's to check.
static void leaveToLauncher(func::FuncOp kernel) {
  for (auto assertion : llvm::make_early_inc_range(kernel.getOps<cf::AssertOp>()))
    if (isKnownAtLaunch(assertion.getArg())) {
      ArithBuilder b(assertion);
      RequireOp::create(b, assertion.getArg(), assertion.getMsg());
      assertion.erase();
    }
}

/// Most kernels have none, and are spared two runs of rules.
bool hasSmallFloats(func::FuncOp kernel) {
  auto isSmall = [](Type type) { return isNarrowFloat(type) && bitWidthOf(type) <= 8; };
  auto check = [&](Operation *op) {
    return WalkResult(failure(isa<arith::ScalingExtFOp, arith::ScalingTruncFOp>(op) ||
                              llvm::any_of(op->getOperandTypes(), isSmall)));
  };
  return kernel.walk(check).wasInterrupted();
}

/// Addresses are compared by the values in them.
void mergeEqualOps(func::FuncOp kernel) {
  IRRewriter rewriter(kernel.getContext());
  DominanceInfo dominance(kernel);
  eliminateCommonSubExpressions(rewriter, dominance, kernel);
}

RuleSet ruleSetOf(MLIRContext *context, ArrayRef<void (*)(RewritePatternSet &)> subjects) {
  RewritePatternSet rules(context);
  for (auto populate : subjects)
    populate(rules);
  return RuleSet(std::move(rules));
}

struct NormalizePass : impl::NormalizeBase<NormalizePass> {
  /// These are all the rules that run, with the folds of RuleSet.cpp. None is upstream's pattern.
  LogicalResult initialize(MLIRContext *context) override {
    forms = ruleSetOf(context, {populateAffineRules, populateControlFlowRules, populateScalarRules,
                                populateRoundingRules, populateMaskedAccessRules,
                                populateRepeatedReadRules});
    masks = ruleSetOf(context, {populateMaskRules});
    raising = ruleSetOf(context, {populateRaisingRules, populatePieceRules});
    indexing = ruleSetOf(context, {populateCounterRules, populateFlatGridRules});
    unitDims = ruleSetOf(context, {populateUnitDimRules});
    lowering =
        ruleSetOf(context, {populateAccessRules, populateMovementRules, populateReductionRules,
                            populateProductRules, populatePrintRules});
    smallProducts = ruleSetOf(context, {populateSmallProductRules});
    scales = ruleSetOf(context,
                       {populateBlockScaleRules, populateUnpackingRules, populateRoundingRules});
    return success();
  }

  LogicalResult normalize(func::FuncOp kernel, const Chip &chip) const {
    auto run = [&](const RuleSet &rules) {
      return succeeded(rules.apply(kernel, GreedyRewriteConfig().setUseTopDownTraversal()))
                 ? success()
                 : kernel.emitError("normalizing this kernel does not end");
    };
    bool hasTiles = !isThreadKernel(kernel);
    if (!hasTiles && failed(expandLinalgOps(kernel)))
      return failure();
    if (failed(holdTf32AsF32(kernel)) || failed(resolveViews(kernel.front())) || failed(run(forms)))
      return failure();
    if (hasTiles)
      mergeEqualOps(kernel);
    llvm::for_each(kernel.getOps<GridOp>(), exposeGridAxes);
    if ((hasTiles && failed(run(indexing))) || failed(settleLoopBounds(kernel)) ||
        failed(run(masks)) || failed(run(raising)))
      return failure();
    if (hasTiles) {
      widenAtomicLoops(kernel);
      llvm::for_each(kernel.getOps<GridOp>(), widenScalarGrid);
      explainSerialAtomics(kernel);
    }
    if (failed(run(lowering)) || failed(run(unitDims)))
      return failure();
    canonicalizeAccesses(kernel);
    dropOriginFacts(kernel);
    if (hasTiles)
      splitMovingGathers(kernel);
    if (failed(run(unitDims)))
      return failure();
    if (hasSmallFloats(kernel) && (failed(run(smallProducts)) || failed(run(scales))))
      return failure();
    leaveToLauncher(kernel);
    return refuseOthers(kernel, chip);
  }

  void runOnOperation() override {
    const Target *target = targetOf(getOperation());
    if (!target || failed(normalize(getOperation(), target->chip)))
      signalPassFailure();
  }

  RuleSet forms, indexing, masks, raising, lowering, unitDims, smallProducts, scales;
};
} // namespace
} // namespace mlir::tile
