#include "targets/nvidia/common/InlinePtx.h"

#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::tile::nvidia {

LogicalResult replaceAll(ModuleOp module, function_ref<bool(Operation *)> matches,
                         RewritePatternSet patterns) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (matches(op))
      ops.push_back(op);
  });
  ConversionTarget target(*module.getContext());
  target.markUnknownOpDynamicallyLegal([&](Operation *op) { return !matches(op); });
  return applyFullConversion(ops, target, std::move(patterns));
}

LogicalResult printAsInlinePtx(ModuleOp module) {
  auto needsPtx = [](Operation *op) {
    auto printed = dyn_cast<NVVM::BasicPtxBuilderInterface>(op);
    return printed && !printed.hasIntrinsic();
  };
  RewritePatternSet patterns(module.getContext());
  populateNVVMToLLVMConversionPatterns(patterns);
  return replaceAll(module, needsPtx, std::move(patterns));
}

} // namespace mlir::tile::nvidia
