#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Loops.h"
#include "pipeline/ir/Simt.h"
#include "targets/Masks.h"
#include "targets/Pairs.h"
#include "targets/Refusals.h"
#include "targets/Targets.h"
#include "targets/spirv/Lowering.h"
#include "targets/spirv/Profiles.h"

#include "mlir/Conversion/ArithToSPIRV/ArithToSPIRV.h"
#include "mlir/Conversion/SCFToSPIRV/SCFToSPIRV.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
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

/// The serializer names the wrong predecessor for a loop that stands in another's header.
static void emptyHeader(spirv::LoopOp loop) {
  Block *header = loop.getHeaderBlock();
  if (header->getOps<spirv::LoopOp>().empty())
    return;
  Block *rest = header->splitBlock(header->begin());
  auto b = OpBuilder::atBlockEnd(header);
  spirv::BranchOp::create(b, loop.getLoc(), rest);
}

/// Upstream offers some ops in two forms, of which each API has only one.
static bool isOfOtherApi(Operation *op, bool forOpenCl) {
  auto other = forOpenCl ? spirv::Capability::Shader : spirv::Capability::Kernel;
  auto needs = dyn_cast<spirv::QueryCapabilityInterface>(op);
  return op->getName().stripDialect().starts_with(forOpenCl ? "GL." : "CL.") ||
         (needs && llvm::is_contained(needs.getCapabilities(), ArrayRef(other)));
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
  types.addConversion([](spirv::CooperativeMatrixType matrix) { return matrix; });
  RewritePatternSet patterns(context);
  ScfToSPIRVContext loops;
  arith::populateArithToSPIRVPatterns(types, patterns);
  populateSCFToSPIRVPatterns(types, loops, patterns);
  populateMemoryPatterns(types, patterns);
  populateThreadPatterns(types, patterns);
  ConversionTarget target(*context);
  target.addDynamicallyLegalDialect<spirv::SPIRVDialect>(
      [forOpenCl = isOpenCl(module)](Operation *op) { return !isOfOtherApi(op, forOpenCl); });
  target.addLegalOp<UnrealizedConversionCastOp>();
  // Only the folders that RuleSet.cpp lists are trusted, and the driver folds what is left.
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  if (failed(applyFullConversion(module, target, std::move(patterns), config)))
    return failure();

  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  module.walk(emptyHeader);
  module.walk(limitUnrolling);
  module.walk([](spirv::VariableOp variable) { variable->removeAttr(spaceAttribute); });
  if (!isOpenCl(module))
    forbidOtherFusing(module);
  return success();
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

/// In a module with cooperative matrices, Vulkan wants every block to be one row of whole
/// subgroups.
static LogicalResult refuseOddBlocks(ModuleOp source, const Chip &chip) {
  auto multiplies = [&](func::FuncOp kernel) {
    return containsOp(kernel, llvm::IsaPred<simt::MultiplyOp>);
  };
  if (llvm::none_of(source.getOps<func::FuncOp>(), multiplies))
    return success();
  for (func::FuncOp kernel : source.getOps<func::FuncOp>())
    if (auto [x, y, z] = launchedBlockOf(kernel);
        !x || x % chip.warpSize || x > chip.maxThreads || y * z != 1)
      return emitError(kernel.getLoc())
             << "in a file with products, " << chip.name
             << " needs a block that is fixed, at a multiple of " << chip.warpSize
             << " threads along x alone; or compile this kernel apart, with --kernel";
  return success();
}

struct LowerToSpirvPass : impl::LowerToSpirvBase<LowerToSpirvPass> {
  /// Masks become branches, even in a source that has none.
  void getDependentDialects(DialectRegistry &registry) const override {
    LowerToSpirvBase::getDependentDialects(registry);
    registry.insert<scf::SCFDialect>();
  }

  void runOnOperation() override {
    ModuleOp source = getOperation();
    const Target *target = targetOf(source);
    if (!target)
      return signalPassFailure();
    if (failed(refusePrints(source)) || failed(refuseAtomics(source)) ||
        failed(refuseOddBlocks(source, target->chip)))
      return signalPassFailure();
    runtime::Requirements needs = target->requirements(source);
    bool forOpenCl = needs.api == "opencl", forProfile = needs.subgroupSize;
    for (func::FuncOp kernel : source.getOps<func::FuncOp>()) {
      keepSubnormalsInAtomics(kernel);
      if (!forOpenCl)
        markCoherentAccesses(kernel, forProfile);
      if (forProfile && !isThreadKernel(kernel))
        arrangeLoops(kernel);
    }
    // Upstream's conversion of an scf.for leaves its results undefined if it makes no trip.
    OpPassManager loops(ModuleOp::getOperationName());
    loops.addPass(createForToWhileLoopPass());
    if (failed(runPipeline(loops, source)))
      return signalPassFailure();
    expandPairs(source);
    branchOnMasks(source);
    holdNarrowFloatsAsIntegers(source);
    // PoCL has no instruction for these, and Vulkan's drivers are built for GLSL's, of 32 bits.
    expandExtendedArithmetic(source, [&](Type type) { return !forOpenCl && type.isInteger(32); });
    widenSubByteArithmetic(source);
    defineEdges(source);
    if (forOpenCl)
      closeWithBarriers(source);
    else
      convertExtremaOfNumbers(source), allowFusing(source), carryWordsForBooleans(source);
    auto b = OpBuilder::atBlockEnd(source.getBody());
    auto module =
        forOpenCl ? spirv::ModuleOp::create(b, source.getLoc(), spirv::AddressingModel::Physical64,
                                            spirv::MemoryModel::OpenCL)
                  : spirv::ModuleOp::create(
                        b, source.getLoc(), spirv::AddressingModel::PhysicalStorageBuffer64,
                        forProfile ? spirv::MemoryModel::Vulkan : spirv::MemoryModel::GLSL450);
    if (failed(buildEntryPoints(source, module)))
      return signalPassFailure();
    bool mayMeetLavapipe = forProfile ? needs.vendorId == lavapipeVendorId : !forOpenCl;
    if (mayMeetLavapipe)
      module.walk(varyAddressesByLane);
    if (failed(convert(module)))
      return signalPassFailure();
    dropUnusedViews(module);
    avoidDriverFaults(module);
    if (mayMeetLavapipe)
      module.walk(hideZeros);
    declareInterface(module);
  }
};
} // namespace
} // namespace mlir::tile
