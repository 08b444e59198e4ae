#include "pipeline/dialect/Simt.h"
#include "targets/Masks.h"
#include "targets/Refusals.h"
#include "targets/Targets.h"
#include "targets/spirv/Lowering.h"

#include "mlir/Conversion/ArithToSPIRV/ArithToSPIRV.h"
#include "mlir/Conversion/SCFToSPIRV/SCFToSPIRV.h"
#include "mlir/Dialect/SCF/Transforms/Passes.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::tile {
using namespace spv;
#define GEN_PASS_DEF_LOWERTOSPIRV
#include "targets/Passes.h.inc"

/// What the conversion may use. The module declares only what it does use.
static spirv::TargetEnvAttr environment(MLIRContext *context) {
  using enum spirv::Capability;
  auto triple = spirv::VerCapExtAttr::get(spirv::Version::V_1_5,
                                          {Shader, Kernel, Addresses, Int8, Int16, Int64, Float16,
                                           Float64, Int64Atomics, PhysicalStorageBufferAddresses,
                                           StorageBuffer8BitAccess, StorageBuffer16BitAccess},
                                          {}, context);
  return spirv::TargetEnvAttr::get(triple, spirv::getDefaultResourceLimits(context));
}

/// Mesa 22.3 narrows a signed comparison of an i32 that was extended to 64 bits with a constant,
/// and gets the wrong answer. The constant may appear only once the driver has folded, so no such
/// extension is left for it to see: the upper half is made with a shift.
static void extendByHalves(spirv::SConvertOp op) {
  Value low = op.getOperand();
  if (!low.getType().isInteger(32) || !op.getType().isInteger(64))
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value high = spirv::ShiftRightArithmeticOp::create(b, low, constant(b, low.getType(), 31));
  Value halves = spirv::CompositeConstructOp::create(b, VectorType::get(2, low.getType()),
                                                     ValueRange{low, high});
  op.replaceAllUsesWith(spirv::BitcastOp::create(b, op.getType(), halves).getResult());
  op.erase();
}

static LogicalResult convert(spirv::ModuleOp module) {
  MLIRContext *context = module.getContext();
  SPIRVConversionOptions options;
  options.use64bitIndex = true;
  SPIRVTypeConverter types(environment(context), options);
  types.addConversion([](LLVM::LLVMPointerType pointer) {
    return IntegerType::get(pointer.getContext(),
                            pointer.getAddressSpace() == simt::globalSpace ? 64 : 32);
  });
  RewritePatternSet patterns(context);
  ScfToSPIRVContext loops;
  arith::populateArithToSPIRVPatterns(types, patterns);
  populateSCFToSPIRVPatterns(types, loops, patterns);
  populateMemoryPatterns(types, patterns);
  populateThreadPatterns(types, patterns);
  ConversionTarget target(*context);
  // Upstream offers each extreme from both sets of extended instructions.
  target.addDynamicallyLegalDialect<spirv::SPIRVDialect>([&](Operation *op) {
    return !op->getName().stripDialect().starts_with(isOpenCl(module) ? "GL." : "CL.");
  });
  target.addLegalOp<UnrealizedConversionCastOp>();
  if (failed(applyFullConversion(module, target, std::move(patterns))))
    return failure();

  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  module.walk([](spirv::VariableOp variable) { variable->removeAttr(spaceAttribute); });
  if (isOpenCl(module))
    return success();
  module.walk(extendByHalves);
  // A driver may otherwise regroup sums, and drop a conversion and its inverse.
  module.walk([&](Operation *op) {
    if (isa<spirv::FAddOp, spirv::FSubOp, spirv::FMulOp, spirv::FDivOp, spirv::GLFmaOp,
            spirv::ConvertSToFOp, spirv::ConvertUToFOp, spirv::ConvertFToSOp, spirv::ConvertFToUOp,
            spirv::FConvertOp>(op))
      op->setAttr("no_contraction", UnitAttr::get(context));
  });
  return success();
}

/// Debian 12's validation layer holds the sum of all kernels' shared arrays to the limit for one.
/// Where that would fail they all use the largest, though a small kernel then takes more room.
static void poolSharedArrays(spirv::ModuleOp module, int64_t limitBytes) {
  auto bytesOf = [](spirv::GlobalVariableOp array) -> int64_t {
    Type words = cast<spirv::PointerType>(array.getType()).getPointeeType();
    return int64_t{4} * cast<spirv::ArrayType>(words).getNumElements();
  };
  SmallVector<spirv::GlobalVariableOp> arrays;
  int64_t totalBytes = 0;
  for (auto variable : module.getOps<spirv::GlobalVariableOp>())
    if (variable.storageClass() == spirv::StorageClass::Workgroup)
      totalBytes += bytesOf(arrays.emplace_back(variable));
  if (totalBytes <= limitBytes)
    return;
  llvm::stable_sort(arrays, [&](auto x, auto y) { return bytesOf(x) < bytesOf(y); });
  spirv::GlobalVariableOp largest = arrays.pop_back_val();
  // A variable is serialized where it stands, and must come before its uses.
  largest->moveBefore(&module.getBody()->front());
  module.walk([&](spirv::AddressOfOp op) {
    if (cast<spirv::PointerType>(op.getType()).getStorageClass() != spirv::StorageClass::Workgroup)
      return;
    op.setVariable(largest.getSymName());
    op.getPointer().setType(cast<spirv::PointerType>(largest.getType()));
  });
  for (spirv::GlobalVariableOp array : arrays)
    array.erase();
}

namespace {
/// Memory other than global is an array of words, and only a block's can be shared.
static LogicalResult refuseAtomics(ModuleOp source) {
  auto check = [](Operation *op) -> WalkResult {
    if (!isa<simt::AtomicOp, simt::CompareExchangeOp>(op) || simt::isGlobal(op->getOperand(0)) ||
        (simt::isShared(op->getOperand(0)) && op->getResult(0).getType().isInteger(32)))
      return WalkResult::advance();
    return op->emitError() << "outside global memory, " << targetOf(op)->chip.name
                           << " has atomics only on workgroup memory, of up to 32 bits";
  };
  return failure(source.walk(check).wasInterrupted());
}

struct LowerToSpirvPass : impl::LowerToSpirvBase<LowerToSpirvPass> {
  void runOnOperation() override {
    ModuleOp source = getOperation();
    const Target *target = targetOf(source);
    if (!target)
      return signalPassFailure();
    // Upstream's conversion of an scf.for leaves its results undefined if it makes no trip.
    OpPassManager loops(ModuleOp::getOperationName());
    loops.addPass(createForToWhileLoopPass());
    if (failed(refusePrints(source)) || failed(refuseAtomics(source)) ||
        failed(runPipeline(loops, source)))
      return signalPassFailure();
    branchOnMasks(source);
    holdNarrowFloatsAsIntegers(source);
    widenSubByteArithmetic(source);
    auto b = OpBuilder::atBlockEnd(source.getBody());
    auto module =
        target->requirements(source).api == "opencl"
            ? spirv::ModuleOp::create(b, source.getLoc(), spirv::AddressingModel::Physical64,
                                      spirv::MemoryModel::OpenCL)
            : spirv::ModuleOp::create(b, source.getLoc(),
                                      spirv::AddressingModel::PhysicalStorageBuffer64,
                                      spirv::MemoryModel::GLSL450);
    if (failed(buildEntryPoints(source, module)) || failed(convert(module)))
      return signalPassFailure();
    if (!isOpenCl(module))
      poolSharedArrays(module, target->chip.sharedBytes);
    declareInterface(module);
  }
};
} // namespace
} // namespace mlir::tile
