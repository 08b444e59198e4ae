#include "targets/llvm/CodeGen.h"

#include "pipeline/ir/Remarks.h"
#include "targets/llvm/Blame.h"
#include "targets/llvm/SlowPasses.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/ScopeExit.h"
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
#include "llvm/Support/Threading.h"
#include "llvm/Support/thread.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

#include <deque>
#include <mutex>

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

static std::unique_ptr<llvm::TargetMachine> machineFor(const BackEnd &backEnd) {
  llvm::Triple triple(backEnd.triple);
  std::string problem;
  llvm::TargetOptions options;
  options.MCOptions.AsmVerbose = triple.isAMDGCN(); // PTX is an object, and stays bare.
  // Only ops that are marked `contract` fuse. PTX's others name their rounding, so ptxas keeps
  // them.
  options.AllowFPOpFusion = llvm::FPOpFusion::Standard;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, problem)
          ->createTargetMachine(triple, backEnd.cpu, backEnd.features, options, llvm::Reloc::PIC_));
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
  explicit BackEndErrors(std::vector<std::string> &errors) : errors(errors) {}
  bool handleDiagnostics(const llvm::DiagnosticInfo &info) override {
    if (info.getSeverity() != llvm::DS_Error)
      return true;
    llvm::raw_string_ostream stream(errors.emplace_back());
    llvm::DiagnosticPrinterRawOStream printer(stream);
    info.print(printer);
    return true;
  }
  std::vector<std::string> &errors;
};

/// LLVM has no way back from a fatal error, other than to unwind through its frames.
struct Fatal {
  std::string reason;
};

/// Functions that go through LLVM together. Only `translate` and `report` touch MLIR.
class Piece {
public:
  Piece(const BackEnd &backEnd, OutputKind kind) : backEnd(backEnd), kind(kind) {}

  LogicalResult translate(ModuleOp module) {
    context = std::make_unique<llvm::LLVMContext>();
    context->setDiagnosticHandler(std::make_unique<BackEndErrors>(errors));
    code = translateModuleToLLVMIR(module, *context, "tilec", /*disableVerification=*/true);
    return success(code != nullptr);
  }

  void compile() {
    std::string problem;
    if (llvm::raw_string_ostream faults(problem); llvm::verifyModule(*code, &faults))
      return errors.push_back(problem);
    std::unique_ptr<llvm::TargetMachine> machine = machineFor(backEnd);
    hoistVariables(*code);
    auto runOptimizer = [&] { optimize(*code, *machine); };
    llvm::raw_svector_ostream stream(output);
    std::unique_ptr<llvm::legacy::PassManager> passes;
    try {
      backEnd.aroundOptimizer ? backEnd.aroundOptimizer(*code, runOptimizer) : runOptimizer();
      if (kind == OutputKind::LlvmIr)
        return void(stream << *code);
      SlowPasses gate(*code);
      splitLongBlocks(*code);
      context->setOptPassGate(gate);
      hugeFunctions = gate.hugeFunctions();
      passes = gate.makePassManager();
      machine->addPassesToEmitFile(*passes, stream, nullptr,
                                   kind == OutputKind::Object
                                       ? llvm::CodeGenFileType::ObjectFile
                                       : llvm::CodeGenFileType::AssemblyFile);
      passes->run(*code);
      passes.reset(), code.reset(), context.reset();
    } catch (const Fatal &error) {
      fatal = error.reason;
      // Their state is halfway through a pass, and unsafe to destroy.
      llvm::BuryPointer(std::move(passes)), llvm::BuryPointer(std::move(code)),
          llvm::BuryPointer(std::move(context));
    }
  }

  /// A fatal error that nothing explains is a fault in tilec.
  FailureOr<std::string> report(ModuleOp module) const {
    for (const std::string &name : hugeFunctions)
      if (Operation *function = module.lookupSymbol(name))
        explainMiss(function->getLoc(), "this is too long for some of LLVM's optimizations",
                    {RemarkId::LongKernel, "use smaller tiles, or a loop for what repeats"});
    for (const std::string &error : errors)
      reportRefusal(module, error, backEnd.cpu);
    if (fatal && errors.empty() && !blameAuthor(module, *fatal, backEnd.cpu)) {
      llvm::errs() << "LLVM cannot go on: " << *fatal << "\n";
      std::abort();
    }
    if (!errors.empty() || fatal || output.empty())
      return failure();
    return output.str().str();
  }

private:
  const BackEnd &backEnd;
  OutputKind kind;
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> code;
  SmallString<0> output;
  std::vector<std::string> errors, hugeFunctions;
  std::optional<std::string> fatal;
};
} // namespace

/// The entry points, if they share nothing but what the module only declares.
static SmallVector<LLVM::LLVMFuncOp> independentKernelsOf(ModuleOp module) {
  SmallVector<LLVM::LLVMFuncOp> kernels;
  for (Operation &op : module.getOps()) {
    auto global = dyn_cast<LLVM::GlobalOp>(op);
    if (auto kernel = dyn_cast<LLVM::LLVMFuncOp>(op);
        kernel && !kernel.isExternal() && kernel.getLinkage() == LLVM::Linkage::External)
      kernels.push_back(kernel);
    else if (!global || global.getLinkage() != LLVM::Linkage::External || global.getValue() ||
             global.getInitializerBlock())
      return {};
  }
  return kernels;
}

static LogicalResult translateAlone(LLVM::LLVMFuncOp kernel, Piece &piece) {
  auto whole = kernel->getParentOfType<ModuleOp>();
  OwningOpRef<ModuleOp> alone = ModuleOp::create(whole.getLoc());
  (*alone)->setAttrs(whole->getAttrDictionary());
  for (auto global : whole.getOps<LLVM::GlobalOp>())
    alone->push_back(global.clone());
  Block::iterator place = std::next(kernel->getIterator());
  kernel->moveBefore(alone->getBody(), alone->getBody()->end());
  llvm::scope_exit putBack([&] { kernel->moveBefore(whole.getBody(), place); });
  return piece.translate(*alone);
}

/// Runs `work` on each number below `count`, with a thread for each processor.
static void inParallel(size_t count, function_ref<void(size_t)> work) {
  constexpr unsigned stackBytes = 64 << 20;
  std::atomic<size_t> next = 0;
  auto drain = [&] {
    for (size_t number = 0; (number = next++) < count;)
      work(number);
  };
  std::vector<llvm::thread> helpers;
  while (helpers.size() + 1 <
         std::min<size_t>(count, llvm::hardware_concurrency().compute_thread_count()))
    helpers.emplace_back(std::optional(stackBytes), drain);
  drain();
  llvm::for_each(helpers, std::mem_fn(&llvm::thread::join));
}

FailureOr<std::string> generateCode(ModuleOp module, const BackEnd &backEnd,
                                    const EmitOptions &options) {
  Builder b(module);
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(), b.getStringAttr(backEnd.triple));
  module->setAttr(
      LLVM::LLVMDialect::getDataLayoutAttrName(),
      b.getStringAttr(machineFor(backEnd)->createDataLayout().getStringRepresentation()));
  if (options.lineInfo && failed(attachLineInfo(module, llvm::Triple(backEnd.triple))))
    return failure();

  SmallVector<LLVM::LLVMFuncOp> kernels;
  if (backEnd.join && options.kind == OutputKind::Assembly && !options.lineInfo)
    kernels = independentKernelsOf(module);
  std::deque<Piece> pieces;
  while (pieces.size() < std::max<size_t>(kernels.size(), 1))
    pieces.emplace_back(backEnd, options.kind);
  llvm::ScopedFatalErrorHandler handler(
      [](void *, const char *reason, bool) { throw Fatal{reason}; });
  std::mutex usesMlir;
  inParallel(pieces.size(), [&](size_t number) {
    std::unique_lock lock(usesMlir);
    Piece &piece = pieces[number];
    if (failed(kernels.empty() ? piece.translate(module) : translateAlone(kernels[number], piece)))
      return;
    lock.unlock();
    piece.compile();
  });

  SmallVector<std::string> outputs;
  for (const Piece &piece : pieces) {
    FailureOr<std::string> output = piece.report(module);
    if (failed(output))
      return failure();
    outputs.push_back(std::move(*output));
  }
  return outputs.size() == 1 ? outputs.front() : backEnd.join(outputs);
}

} // namespace mlir::tile
