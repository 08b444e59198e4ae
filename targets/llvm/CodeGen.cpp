#include "targets/llvm/CodeGen.h"

#include "pipeline/ir/Remarks.h"
#include "targets/llvm/Blame.h"
#include "targets/llvm/SlowPasses.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

namespace mlir::tile {

static LogicalResult attachLineInfo(ModuleOp module, const llvm::Triple &triple) {
  // Full debug sections would make ptxas compile for debugging.
  auto kind = triple.isNVPTX() ? LLVM::DIEmissionKind::DebugDirectivesOnly
                               : LLVM::DIEmissionKind::LineTablesOnly;
  PassManager passes(module.getContext());
  passes.addPass(LLVM::createDIScopeForLLVMFuncOpPass({kind}));
  return passes.run(module);
}

/// A variable is sure to become a register only if its alloca stands in the entry block.
static void hoistVariables(llvm::Module &module) {
  for (llvm::Function &function : module)
    for (llvm::Instruction &one : llvm::make_early_inc_range(llvm::instructions(function)))
      if (auto *variable = dyn_cast<llvm::AllocaInst>(&one);
          variable && !one.getParent()->isEntryBlock() && !variable->isArrayAllocation() &&
          llvm::isAllocaPromotable(variable))
        one.moveBefore(function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
}

static void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  // The pipeline has chosen what to unroll, and how wide each access is.
  llvm::PipelineTuningOptions tuning;
  tuning.LoopUnrolling = tuning.LoopVectorization = tuning.LoopInterleaving = false;
  SlowPasses slow(module);
  llvm::PassInstrumentationCallbacks callbacks;
  slow.guardOptimizer(callbacks);
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine, tuning, std::nullopt, &callbacks);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O2).run(module, modules);
}

static void reportRefusal(ModuleOp module, StringRef reason, StringRef chip) {
  if (blameAuthor(module, reason, chip))
    return;
  Operation *function = module.lookupSymbol(reason.split("in function '").second.split('\'').first);
  reason.consume_front("<unknown>:0:0: ");
  (function ? function : module)->emitError() << "LLVM cannot compile this: " << reason.trim();
}

namespace {
/// Without a handler, LLVM prints an error and exits.
struct BackEndErrors : llvm::DiagnosticHandler {
  BackEndErrors(ModuleOp module, StringRef chip) : module(module), chip(chip) {}
  bool handleDiagnostics(const llvm::DiagnosticInfo &info) override {
    if (info.getSeverity() != llvm::DS_Error)
      return true;
    std::string text;
    llvm::raw_string_ostream stream(text);
    llvm::DiagnosticPrinterRawOStream printer(stream);
    info.print(printer);
    reportRefusal(module, text, chip);
    return true;
  }
  ModuleOp module;
  StringRef chip;
};
} // namespace

/// LLVM has no way back from a fatal error. One that has been explained unwinds through its frames,
/// and any other aborts, as a fault in tilec.
static LogicalResult runBackEnd(llvm::legacy::PassManager &passes, llvm::Module &code,
                                ModuleOp module, StringRef chip) {
  struct Blamed {};
  auto handle = [&](StringRef reason) {
    if (code.getContext().getDiagHandlerPtr()->HasErrors || blameAuthor(module, reason, chip))
      throw Blamed();
    llvm::errs() << "LLVM cannot go on: " << reason << "\n";
    std::abort();
  };
  llvm::ScopedFatalErrorHandler handler(
      [](void *own, const char *reason, bool) { (*static_cast<decltype(handle) *>(own))(reason); },
      &handle);
  try {
    return passes.run(code), success();
  } catch (const Blamed &) {
    return failure();
  }
}

FailureOr<std::string> generateCode(ModuleOp module, const BackEnd &backEnd,
                                    const EmitOptions &options) {
  llvm::Triple triple(backEnd.triple);
  std::string problem;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!target)
    return module.emitError(problem);
  llvm::TargetOptions targetOptions;
  targetOptions.MCOptions.AsmVerbose = triple.isAMDGCN(); // PTX is an object, and stays bare.
  // Only ops that are marked `contract` fuse. PTX's others name their rounding, so ptxas keeps
  // them.
  targetOptions.AllowFPOpFusion = llvm::FPOpFusion::Standard;
  std::unique_ptr<llvm::TargetMachine> machine(target->createTargetMachine(
      triple, backEnd.cpu, backEnd.features, targetOptions, llvm::Reloc::PIC_));

  Builder b(module);
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(), b.getStringAttr(backEnd.triple));
  module->setAttr(LLVM::LLVMDialect::getDataLayoutAttrName(),
                  b.getStringAttr(machine->createDataLayout().getStringRepresentation()));
  if (options.lineInfo && failed(attachLineInfo(module, triple)))
    return failure();
  auto owner = std::make_unique<llvm::LLVMContext>();
  llvm::LLVMContext &context = *owner;
  context.setDiagnosticHandler(std::make_unique<BackEndErrors>(module, backEnd.cpu));
  std::unique_ptr<llvm::Module> code =
      translateModuleToLLVMIR(module, context, "tilec", /*disableVerification=*/true);
  if (!code)
    return failure();
  if (llvm::raw_string_ostream faults(problem); llvm::verifyModule(*code, &faults))
    return reportRefusal(module, problem, backEnd.cpu), failure();
  hoistVariables(*code);
  auto runOptimizer = [&] { optimize(*code, *machine); };
  backEnd.aroundOptimizer ? backEnd.aroundOptimizer(*code, runOptimizer) : runOptimizer();

  SmallString<0> output;
  llvm::raw_svector_ostream stream(output);
  if (options.kind == OutputKind::LlvmIr) {
    stream << *code;
  } else {
    SlowPasses gate(*code);
    splitLongBlocks(*code);
    context.setOptPassGate(gate);
    for (const std::string &name : gate.hugeFunctions())
      if (Operation *function = module.lookupSymbol(name))
        explainMiss(function->getLoc(), "this is too long for some of LLVM's optimizations",
                    {RemarkId::LongKernel, "use smaller tiles, or a loop for what repeats"});
    std::unique_ptr<llvm::legacy::PassManager> passes = gate.makePassManager();
    machine->addPassesToEmitFile(*passes, stream, nullptr,
                                 options.kind == OutputKind::Object
                                     ? llvm::CodeGenFileType::ObjectFile
                                     : llvm::CodeGenFileType::AssemblyFile);
    if (failed(runBackEnd(*passes, *code, module, backEnd.cpu))) {
      // Their state is halfway through a pass, and unsafe to destroy.
      llvm::BuryPointer(std::move(passes)), llvm::BuryPointer(std::move(code)),
          llvm::BuryPointer(std::move(owner));
      return failure();
    }
  }
  if (context.getDiagHandlerPtr()->HasErrors)
    return failure();
  return output.str().str();
}

} // namespace mlir::tile
