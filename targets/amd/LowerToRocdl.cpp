#include "targets/Refusals.h"
#include "targets/Targets.h"
#include "targets/llvm/Lowering.h"

#include "mlir/Conversion/GPUToROCDL/GPUToROCDLPass.h"
#include "mlir/Dialect/AMDGPU/Utils/Chipset.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERTOROCDL
#include "targets/Passes.h.inc"

namespace {
struct LowerToRocdlPass : impl::LowerToRocdlBase<LowerToRocdlPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    const Target *target = targetOf(module);
    if (!target)
      return signalPassFailure();
    FailureOr<amdgpu::Chipset> chipset = amdgpu::Chipset::parse(target->chip.name);
    if (failed(chipset))
      return module.emitError("lower-to-rocdl needs an AMD target"), signalPassFailure();

    if (failed(refusePrints(module)))
      return signalPassFailure();
    Builder b(module);
    for (auto kernel : module.getOps<func::FuncOp>()) {
      FailureOr<BlockShape> block = blockOf(kernel);
      if (failed(block))
        return signalPassFailure();
      kernel->setAttr("rocdl.kernel", b.getUnitAttr());
      kernel->setAttr("rocdl.flat_work_group_size",
                      b.getStringAttr(Twine(block->threads()) + "," + Twine(block->threads())));
      kernel->setAttr("rocdl.reqd_work_group_size",
                      b.getDenseI32ArrayAttr({int32_t(block->threads()), 1, 1}));
    }

    auto addPatterns = [&](LLVMTypeConverter &types, RewritePatternSet &patterns,
                           ConversionTarget &legal) {
      legal.addLegalDialect<ROCDL::ROCDLDialect>();
      populateGpuToROCDLConversionPatterns(types, patterns, gpu::amd::HIP, *chipset);
      patterns.add<ApproximateLowering<math::Exp2Op>>(&getContext(), "llvm.amdgcn.exp2");
      patterns.add<ApproximateLowering<math::Log2Op>>(&getContext(), "llvm.amdgcn.log");
      patterns.add<ApproximateLowering<math::RsqrtOp>>(&getContext(), "llvm.amdgcn.rsq");
    };
    if (failed(lowerToLlvm(module, "agent", addPatterns)))
      signalPassFailure();
  }
};
} // namespace
} // namespace mlir::tile
