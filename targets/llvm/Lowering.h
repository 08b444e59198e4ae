// The part of the way to the LLVM dialect that NVIDIA and AMD share.
#pragma once

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::tile {

/// Lowers every kernel to an llvm.func. `addOwn` supplies the family's patterns and legal dialects.
/// `deviceScope` is its name for the scope of an atomic that the whole device sees.
LogicalResult lowerToLlvm(
    ModuleOp module, StringRef deviceScope,
    function_ref<void(LLVMTypeConverter &, RewritePatternSet &, ConversionTarget &)> addOwn);

/// Outranks upstream's patterns, which call the vendors' libraries for `math`, and the shared ones.
constexpr unsigned familyBenefit = 20;

/// Lowers `Op` of f32, which `expand-math` has left because it may be approximate, to an intrinsic.
template <typename Op>
struct ApproximateLowering : OpConversionPattern<Op> {
  ApproximateLowering(MLIRContext *context, StringRef intrinsic)
      : OpConversionPattern<Op>(context, familyBenefit), intrinsic(intrinsic) {}
  LogicalResult matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                                ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithNewOp<LLVM::CallIntrinsicOp>(
        op, op.getType(), rewriter.getStringAttr(intrinsic), adaptor.getOperands());
    return success();
  }
  StringRef intrinsic;
};

} // namespace mlir::tile
