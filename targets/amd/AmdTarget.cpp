// The AMD family, and HSACO.
#include "pipeline/lowering/distribute/Distributor.h"
#include "targets/Pipelines.h"
#include "targets/Refusals.h"
#include "targets/Targets.h"
#include "targets/amd/CodeObject.h"
#include "targets/amd/Copies.h"
#include "targets/amd/Descriptors.h"
#include "targets/amd/Immediates.h"
#include "targets/amd/Instructions.h"
#include "targets/amd/Link.h"
#include "targets/amd/Products.h"
#include "targets/llvm/CodeGen.h"

#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Target/LLVMIR/Dialect/ROCDL/ROCDLToLLVMIRTranslation.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Transforms/Scalar/LICM.h"

namespace mlir::tile {
namespace {

void initialize() {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  LLVMInitializeAMDGPUAsmParser();
  LLVMInitializeAMDGPUDisassembler();
}

/// Instruction selection makes one v_fma_mix of a product and its narrowing to f16. That adds +0,
/// which turns -0 into +0. An empty asm statement keeps the two apart. llvm.arithmetic.fence would
/// too, but the back end fails on one whose value all lanes share.
void fenceNarrowings(llvm::Module &module) {
  for (llvm::Function &function : module)
    for (llvm::Instruction &one : llvm::instructions(function))
      if (isa<llvm::FPTruncInst>(one) && one.getType()->getScalarType()->isHalfTy()) {
        llvm::Value *wide = one.getOperand(0);
        auto *type = llvm::FunctionType::get(wide->getType(), wide->getType(), /*isVarArg=*/false);
        llvm::CallInst *fence = llvm::IRBuilder<>(&one).CreateCall(
            llvm::InlineAsm::get(type, "", "=v,0", /*hasSideEffects=*/false), wide);
        fence->setDoesNotAccessMemory();
        one.setOperand(0, fence);
      }
}

/// A scale is the low byte of its word. But LLVM takes two words of zero to mean no scales, and the
/// chip reads a small constant as a float. So a constant gets a high bit.
void lengthenScales(llvm::Module &module) {
  constexpr unsigned leftScale = 6, rightScale = 8, highBit = 0x100;
  for (llvm::Function &function : module)
    if (function.getIntrinsicID() == llvm::Intrinsic::amdgcn_mfma_scale_f32_16x16x128_f8f6f4)
      for (llvm::User *call : function.users())
        for (unsigned operand : {leftScale, rightScale})
          if (auto *word = dyn_cast<llvm::ConstantInt>(call->getOperand(operand)))
            call->setOperand(operand,
                             llvm::ConstantInt::get(word->getType(), word->getValue() | highBit));
}

void aroundOptimizer(llvm::Module &module, function_ref<void()> optimize) {
  // LLVM's default, version 6, needs HIP 6.3 and adds nothing that tilec uses.
  module.addModuleFlag(llvm::Module::Error, "amdhsa_code_object_version", 500);
  amd::keepImmediates(module, optimize);
  amd::carryDescriptors(module);
  fenceNarrowings(module);
  lengthenScales(module);
}

class AmdTarget : public Target {
public:
  explicit AmdTarget(const amd::Row &row) : Target(row.chip), row(row) {}

  std::optional<LogicalResult> distribute(Operation *op, Distributor &d) const override {
    if (auto load = dyn_cast<LoadSharedOp>(op);
        load && chip.sharedReads == SharedReads::Transposing && amd::loadTransposed(load, d))
      return success();
    if (row.isa == amd::Isa::Cdna && amd::computeInPairs(op, d))
      return success();
    return chip.copyEngines.empty() ? std::nullopt : amd::distributeCopies(op, d);
  }

  Value swapLanes(ImplicitLocOpBuilder &builder, Value word, unsigned bit) const override {
    ArithBuilder b(builder.getLoc(), builder);
    return amd::swapLanes(b, word, bit);
  }

  SmallVector<Value> multiply(ImplicitLocOpBuilder &builder, const MatrixInstruction &instruction,
                              const Fragments &operands) const override {
    ArithBuilder b(builder.getLoc(), builder);
    return amd::issueMatrix(b, row, instruction, operands);
  }

  void accessNear(Operation *access, const NearAddress &address) const override {
    amd::accessBuffer(access, address, row.buffers);
  }

  void describeObject(StringRef object, ModuleOp lowered,
                      MutableArrayRef<runtime::Kernel> kernels) const override {
    amd::readResources(object, lowered, kernels);
  }

  std::string disassemble(StringRef object) const override {
    initialize();
    return amd::disassemble(object, chip.name);
  }

  void loadDialects(MLIRContext &context) const override {
    context.loadDialect<ROCDL::ROCDLDialect>();
  }
  StringRef objectExtension() const override { return "hsaco"; }
  SmallVector<PassStep> pipeline() const override {
    return chip.copyEngines.empty() ? plainPipeline(chip, "lower-to-rocdl")
                                    : plainPipeline(chip, "lower-to-rocdl", {"stagger-warps"});
  }

  runtime::Requirements requirements(ModuleOp) const override {
    return {.api = "hip", .apiVersion = row.hip.str(), .architecture = chip.name.str()};
  }

  FailureOr<std::string> emit(ModuleOp module, const EmitOptions &options) const override {
    if (failed(refusePrints(module)))
      return failure();
    initialize();
    // Looking for scalars to promote compares each pair of a loop's accesses. With LLVM's cap of
    // 250, that is 11% of the time for attention, and finds none.
    llvm::SetLicmMssaNoAccForPromotionCap = 16;
    FailureOr<std::string> code =
        generateCode(module, {"amdgcn-amd-amdhsa", chip.name, "", aroundOptimizer}, options);
    return succeeded(code) && options.kind == OutputKind::Object
               ? linkCodeObject(*code, module.getLoc())
               : code;
  }

private:
  const amd::Row &row;
};
} // namespace

void addAmdTargets(std::vector<std::unique_ptr<Target>> &targets) {
  for (const amd::Row &row : amd::chips())
    targets.push_back(std::make_unique<AmdTarget>(row));
}

void registerAmdDialects(DialectRegistry &registry) {
  registry.insert<amdgpu::AMDGPUDialect>();
  registerROCDLDialectTranslation(registry);
}

} // namespace mlir::tile
