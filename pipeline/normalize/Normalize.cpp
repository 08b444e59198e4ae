#include "pipeline/Passes.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/normalize/Rules.h"
#include "pipeline/normalize/Support.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::tile {
#define GEN_PASS_DEF_NORMALIZE
#include "pipeline/Passes.h.inc"

static bool isCore(Operation *op) {
  if (isa<arith::ScalingExtFOp, arith::ScalingTruncFOp>(op))
    return false;
  return isElementwise(op) || isa_and_present<TileDialect>(op->getDialect()) ||
         isa<func::FuncOp, func::ReturnOp, gpu::PrintfOp, arith::ConstantOp, scf::ForOp, scf::IfOp,
             scf::WhileOp, scf::ConditionOp, scf::YieldOp, vector::BroadcastOp, vector::TransposeOp,
             vector::ShapeCastOp, vector::StepOp, vector::FromElementsOp, vector::ExtractOp>(op);
}

static LogicalResult refuseOthers(func::FuncOp kernel) {
  bool refused = false;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isCore(op))
      return WalkResult::advance();
    op->emitError() << op->getName() << " is not supported in a tile kernel; "
                    << remedyFor(op->getName().getStringRef());
    refused = true;
    return WalkResult::skip();
  });
  return failure(refused);
}

namespace {
struct NormalizePass : impl::NormalizeBase<NormalizePass> {
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet forms(context), masks(context), raising(context), lowering(context);
    vector::populateVectorMaskLoweringPatternsForSideEffectingOps(forms);
    populateRepeatedReadRules(forms);
    populateControlFlowRules(forms);
    populateAffineToStdConversionPatterns(forms);
    populateAffineToVectorConversionPatterns(forms);
    affine::populateAffineExpandIndexOpsPatterns(forms);

    populateMaskRules(masks);

    vector::populateVectorReductionToContractPatterns(raising);
    vector::populateFoldArithExtensionPatterns(raising);
    populateBoxMaskRules(raising);

    for (auto populate : {populateAccessRules, populateMovementRules, populateReductionRules,
                          populateProductRules, populatePrintRules, populateScalarRules})
      populate(lowering);
    steps = {std::move(forms), std::move(masks), std::move(raising), std::move(lowering)};
    return success();
  }

  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (failed(resolveViews(kernel.front())))
      return signalPassFailure();
    for (const FrozenRewritePatternSet &step : steps) {
      if (&step == &steps.back())
        widenAtomicLoops(kernel);
      if (failed(
              applyPatternsGreedily(kernel, step, GreedyRewriteConfig().setUseTopDownTraversal())))
        return kernel.emitError("normalizing this kernel does not end"), signalPassFailure();
    }
    if (failed(refuseOthers(kernel)))
      signalPassFailure();
  }

  std::array<FrozenRewritePatternSet, 4> steps;
};
} // namespace
} // namespace mlir::tile
