#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Simt.h"
#include "targets/Pairs.h"
#include "targets/Targets.h"
#include "targets/amd/Chips.h"
#include "targets/amd/Copies.h"
#include "targets/amd/CopyWaits.h"
#include "targets/amd/Products.h"
#include "targets/amd/Waits.h"
#include "targets/llvm/Lowering.h"
#include "targets/llvm/Shuffles.h"

#include "mlir/Conversion/AMDGPUToROCDL/AMDGPUToROCDL.h"
#include "mlir/Conversion/GPUToROCDL/GPUToROCDLPass.h"
#include "mlir/Dialect/AMDGPU/Utils/Chipset.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERTOROCDL
#include "targets/Passes.h.inc"

namespace {
/// A struct that is passed by value would be copied to scratch memory.
static void passStateByReference(func::FuncOp kernel) {
  auto type = kernel.getNumArguments()
                  ? dyn_cast<LLVM::LLVMStructType>(kernel.getArgumentTypes()[0])
                  : nullptr;
  if (!type)
    return;
  ArithBuilder b(&kernel.front().front());
  Value state = kernel.getArgument(0);
  state.setType(LLVM::LLVMPointerType::get(b.getContext(), simt::constantSpace));
  kernel.setFunctionType(b.getFunctionType(kernel.front().getArgumentTypes(), {}));
  kernel.setArgAttr(0, LLVM::LLVMDialect::getByRefAttrName(), TypeAttr::get(type));
  auto loaded = LLVM::LoadOp::create(b, type, state);
  state.replaceAllUsesExcept(loaded, loaded);
}

/// Upstream calls the vendor's library for these. They lie at the start of a code object's implicit
/// arguments: three counts of blocks in 32 bits, then three counts of threads in 16.
static void readExtent(Operation *op) {
  ArithBuilder b(op);
  auto grid = dyn_cast<gpu::GridDimOp>(op);
  auto axis = int32_t(grid ? grid.getDimension() : cast<gpu::BlockDimOp>(op).getDimension());
  Type pointer = LLVM::LLVMPointerType::get(b.getContext(), simt::constantSpace),
       count = b.getIntegerType(grid ? 32 : 16);
  Value implicit = LLVM::CallIntrinsicOp::create(
                       b, pointer, b.getStringAttr("llvm.amdgcn.implicitarg.ptr"), ValueRange())
                       .getResult(0);
  Value place = LLVM::GEPOp::create(b, pointer, count, implicit,
                                    ArrayRef<LLVM::GEPArg>{grid ? axis : 6 + axis});
  op->getResult(0).replaceAllUsesWith(
      b.convertUnsigned(LLVM::LoadOp::create(b, count, place), b.getIndexType()));
  op->erase();
}

/// ds_bpermute names a lane by the byte at which its word would lie.
static Value permuteLanes(ArithBuilder &b, const Shuffle &shuffle) {
  gpu::ShuffleOp op = shuffle.op;
  return ROCDL::DsBpermuteOp::create(b, b.getI32Type(), b.shiftLeft(shuffle.source, 2),
                                     op.getValue());
}

struct LowerToRocdlPass : impl::LowerToRocdlBase<LowerToRocdlPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    const Target *target = targetOf(module);
    if (!target)
      return signalPassFailure();
    const amd::Row *row = amd::findChip(target->chip.name);
    if (!row)
      return module.emitError("lower-to-rocdl needs an AMD target"), signalPassFailure();

    // This verifies the module, so it comes before the attributes that only an LLVM function may
    // have.
    OpPassManager vendor(ModuleOp::getOperationName());
    vendor.addPass(createConvertAMDGPUToROCDLPass({target->chip.name.str()}));
    if (uses(module, "amdgpu") && failed(runPipeline(vendor, module)))
      return signalPassFailure();
    if (row->isa == amd::Isa::Cdna)
      amd::awaitPrefetches(module);
    amd::copyThroughRegisters(module, target->chip.warpSize);
    Builder b(module);
    for (auto kernel : module.getOps<func::FuncOp>()) {
      if (failed(blockOf(kernel)))
        return signalPassFailure();
      amd::countCopies(kernel);
      passStateByReference(kernel);
      unsigned threads = threadsOf(kernel);
      kernel->setAttr("rocdl.kernel", b.getUnitAttr());
      kernel->setAttr("rocdl.flat_work_group_size",
                      b.getStringAttr(Twine(threads ? threads : 1) + "," +
                                      Twine(threads ? threads : target->chip.maxThreads)));
      if (threads)
        kernel->setAttr(
            "rocdl.reqd_work_group_size",
            b.getDenseI32ArrayAttr(llvm::to_vector_of<int32_t>(launchedBlockOf(kernel))));
    }
    branchOnAssertions(module, [](ImplicitLocOpBuilder &b, StringRef message) {
      LLVM::Trap::create(b)->setAttr(trapMessage, b.getStringAttr(message));
    });
    expandShuffles(module, permuteLanes);
    expandPairs(module);
    amd::packNibbles(module);
    module.walk([&](Operation *op) {
      if (isa<gpu::BlockDimOp, gpu::GridDimOp>(op))
        readExtent(op);
    });
    auto addPatterns = [&](LLVMTypeConverter &types, RewritePatternSet &patterns,
                           ConversionTarget &legal) {
      legal.addLegalDialect<ROCDL::ROCDLDialect>();
      legal.addLegalOp<gpu::PrintfOp>(); // The simulator runs it, and code generation refuses it.
      populateGpuToROCDLConversionPatterns(types, patterns, gpu::amd::HIP,
                                           *amdgpu::Chipset::parse(target->chip.name));
      patterns.add<ApproximateLowering<math::Exp2Op>>(&getContext(), "llvm.amdgcn.exp2");
      patterns.add<ApproximateLowering<math::Log2Op>>(&getContext(), "llvm.amdgcn.log");
      patterns.add<ApproximateLowering<math::RsqrtOp>>(&getContext(), "llvm.amdgcn.rsq");
    };
    if (failed(lowerToLlvm(module, {"agent", simt::privateSpace, addPatterns})))
      return signalPassFailure();
    amd::insertWaits(module, row->isa);
    llvm::for_each(module.getOps<LLVM::LLVMFuncOp>(), amd::hideCopies);
  }
};
} // namespace
} // namespace mlir::tile
