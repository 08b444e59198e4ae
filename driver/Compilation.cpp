#include "driver/Compilation.h"

#include "driver/Progress.h"
#include "pipeline/analysis/MemrefUses.h"
#include "pipeline/analysis/Work.h"
#include "pipeline/frontend/plan/ProgramRecord.h"
#include "pipeline/frontend/programs/Program.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/lowering/abi/KernelRecord.h"
#include "pipeline/schedule/Alternatives.h"
#include "pipeline/schedule/tiling/TilePrograms.h"
#include "targets/Targets.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/ScopedPrinter.h"

namespace mlir::tile {

static SmallVector<StringRef> targetNames() {
  return llvm::map_to_vector(allTargets(), [](const Target *one) { return one->chip.name; });
}

const Target &targetNamed(StringRef name) {
  if (const Target *target = findTarget(name.lower()))
    return *target;
  SmallVector<StringRef> names = targetNames();
  std::string suggestion = suggestionFor(name, names);
  for (const Target *target : allTargets()) {
    SmallVector<StringRef> products;
    llvm::SplitString(target->chip.description.split('(').second, products, ",)");
    if (llvm::any_of(products, [&](StringRef one) { return one.trim().equals_insensitive(name); }))
      suggestion = " (did you mean " + target->chip.name.str() + "?)";
  }
  throw UsageError("unknown target " + name.str() + suggestion + "; the targets are " +
                   llvm::join(names, ", "));
}

static DialectRegistry allDialects() {
  DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  return registry;
}

Compilation::Compilation(CompileOptions options)
    : options(std::move(options)), context(allDialects(), MLIRContext::Threading::DISABLED),
      diagnostics(context) {
  auto *dialect = context.getOrLoadDialect<TileDialect>();
  dialect->explains = this->options.pipeline.explains;
  dialect->checksIndices = this->options.pipeline.staysPerThread;
  context.loadDialect<cf::ControlFlowDialect>();
}

LogicalResult Compilation::run() {
  if (failed(read()))
    return failure();
  if (succeeded(runPipeline()))
    return success();
  return tuned.noteFailure(), failure();
}

LogicalResult Compilation::read() {
  Progress progress("read", options.source);
  if (!options.target.empty())
    target = &targetNamed(options.target);
  else if (!options.tunings.empty())
    throw UsageError("--tuning needs a target; pass -t");
  if (target && failed(tuned.read(options.tunings, options.kernel, *target, context)))
    return failure();
  auto readWith = [&](const Defines &defines) {
    Source source = readSource(context, diagnostics, options, defines);
    return source.module && succeeded(chooseTarget(*source.module)) ? std::move(source) : Source();
  };
  auto frontEnd = [&](ModuleOp source) { return runFrontEnd(source); };
  Source source = tuned.empty()
                      ? readWith(options.defines)
                      : tuned.build(options.defines, options.kernel.empty(), {readWith, frontEnd});
  if (!source.module)
    return failure();
  module = std::move(source.module);
  used = std::move(source.used);
  auto file =
      FileLineColLoc::get(&context, options.source == "-" ? "<stdin>" : options.source, 0, 0);
  for (const std::string &name : llvm::make_first_range(options.defines))
    if (!attr::defines.on(*module).contains(name))
      emitWarning(file) << "-D" << name << " is not used; "
                        << (tuned.empty() ? "this source has no ${" + name + "}"
                                          : "the tuning file sets it, or the source lacks it");
  return tuned.empty() ? chooseKernel() : success();
}

LogicalResult Compilation::chooseTarget(ModuleOp source) {
  StringAttr recorded = attr::target.on(source);
  if (!target && !recorded)
    throw UsageError("no target; pass -t with one of " + llvm::join(targetNames(), ", "));
  if (target && recorded && recorded != target->chip.name)
    return source.emitError() << "this IR was made for " << recorded.getValue() << ", not for "
                              << target->chip.name << "; compile its source again";
  if (recorded && options.pipeline.startAfter.empty() && options.pipeline.replacement.empty())
    return emitError(FileLineColLoc::get(&context, options.source, 0, 0),
                     "this IR was printed partway through the pipeline; pass --start-after with "
                     "the last pass that ran");
  target = target ? target : targetOf(source);
  if (!target)
    return failure();
  attr::target.set(source, StringAttr::get(&context, target->chip.name));
  target->loadDialects(context);
  return success();
}

LogicalResult Compilation::chooseKernel() {
  if (options.kernel.empty())
    return success();
  if ((*module)->hasAttr(attr::programs))
    return success();
  auto kernels = llvm::filter_to_vector(
      module->getOps<func::FuncOp>(), [](func::FuncOp f) { return f.isPublic() && !isVariant(f); });
  auto names = llvm::map_to_vector(kernels, [](func::FuncOp kernel) { return kernel.getName(); });
  if (!llvm::is_contained(names, options.kernel))
    return module->emitError() << "there is no kernel " << options.kernel
                               << suggestionFor(options.kernel, names) << "; this source has "
                               << (names.empty() ? "none" : llvm::join(names, ", "));
  if ((*module)->hasAttr(attr::metadata) && kernels.size() > 1)
    return module->emitError("--kernel must choose before lower-abi has run");
  // From lower-abi on, the one kernel has its symbol for a name.
  for (func::FuncOp variant : llvm::make_early_inc_range(module->getOps<func::FuncOp>()))
    if (kernels.size() > 1 && isVariant(variant) && attr::variantOf.on(variant) != options.kernel)
      variant.erase();
  // A program goes before the kernels that only it launches.
  std::ranges::stable_partition(kernels, isTiledProgram);
  for (func::FuncOp kernel : kernels)
    if (kernel.getName() != options.kernel && SymbolTable::symbolKnownUseEmpty(kernel, *module))
      kernel.erase();
  return success();
}

LogicalResult Compilation::runPipeline() {
  OwningOpRef<ModuleOp> source = module->clone();
  size_t saidOfSource = diagnostics.size();
  for (UnbuiltVariants unbuilt;;) {
    size_t known = unbuilt.size();
    if (LogicalResult status = runPasses(*module, options.pipeline, unbuilt);
        succeeded(status) || unbuilt.size() == known)
      return status;
    diagnostics.rewind(saidOfSource);
    module = source->clone();
    abandonVariants(*module, unbuilt);
  }
}

OwningOpRef<ModuleOp> Compilation::runFrontEnd(ModuleOp source) {
  OwningOpRef<ModuleOp> copy = source.clone();
  size_t said = diagnostics.size();
  UnbuiltVariants unbuilt;
  if (failed(runPasses(*copy, {.disabled = options.pipeline.disabled, .stopAfter = "tile-stencils"},
                       unbuilt)))
    return nullptr;
  diagnostics.rewind(said);
  return copy;
}

FailureOr<std::vector<runtime::SearchSpace>> Compilation::searchSpaces() {
  if (failed(read()))
    return failure();
  std::vector<runtime::SearchSpace> spaces;
  for (func::FuncOp source :
       llvm::filter_to_vector(module->getOps<func::FuncOp>(), program::isUntiledProgram)) {
    FailureOr<SmallVector<DictionaryAttr>> changes = alternativeTiles(source, target->chip);
    if (failed(changes))
      return failure();
    spaces.push_back({source.getName().str(), used});
    for (DictionaryAttr change : *changes)
      spaces.back().schedules.push_back(llvm::to_string(change));
    source.setPrivate();
  }
  if (!spaces.empty()) {
    eraseUnusedSymbols(*module);
    if (module->getBody()->empty())
      return spaces;
  }
  OwningOpRef<ModuleOp> early = runFrontEnd(*module);
  if (!early)
    return failure();
  for (func::FuncOp kernel : llvm::to_vector(early->getOps<func::FuncOp>())) {
    spaces.push_back({kernel.getName().str(), used, workOf(kernel)});
    if (!isThreadKernel(kernel))
      for (ScheduleAttr schedule : alternativeSchedules(kernel, *target))
        spaces.back().schedules.push_back(llvm::to_string(schedule));
  }
  return spaces;
}

namespace {
struct KernelWatcher : PassInstrumentation {
  explicit KernelWatcher(const Compilation::Watcher &inspect) : inspect(inspect) {}

  void runAfterPass(Pass *pass, Operation *op) override {
    if (auto kernel = dyn_cast<func::FuncOp>(op))
      inspect(pass->getArgument(), kernel);
  }

  const Compilation::Watcher &inspect;
};
} // namespace

LogicalResult Compilation::runPasses(ModuleOp source, const PipelineEdits &edits,
                                     UnbuiltVariants &unbuilt) {
  std::string problem;
  llvm::raw_string_ostream problems(problem);
  FailureOr<OpPassManager> parsed = parsePassPipeline(pipelineText(*target, edits), problems);
  if (failed(parsed))
    throw UsageError("--pipeline is not valid; --print-pipeline shows one that is:\n" +
                     StringRef(problem).trim().str());
  PassManager passes(&context);
  static_cast<OpPassManager &>(passes) = std::move(*parsed);
  passes.addInstrumentation(passProgress(*target));
  passes.addInstrumentation(watchVariants(unbuilt));
  if (watcher)
    passes.addInstrumentation(std::make_unique<KernelWatcher>(watcher));
  // Verifying after each pass takes 5% of the time. It is worth that where the user
  // has changed the pipeline, or is looking for faults.
  bool verifiesEach = edits.staysPerThread || !edits.disabled.empty() ||
                      !(edits.replacement + edits.startAfter).empty();
  passes.enableVerifier(verifiesEach);

  context.getLoadedDialect<TileDialect>()->disabledPasses = missingPasses(*target, edits);
  return success(succeeded(passes.run(source)) && (verifiesEach || succeeded(verify(source))));
}

std::string Compilation::printModule() {
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (options.pipeline.stopAfter != "tile-programs" ||
      llvm::none_of(module->getOps<func::FuncOp>(), isTiledProgram)) {
    module->print(stream, OpPrintingFlags().enableDebugInfo());
    return text;
  }
  // This is a source again, for any target. Its errors are then at its own lines.
  (*module)->removeAttr(attr::target);
  if (attr::defines.on(*module).empty())
    (*module)->removeAttr(attr::defines);
  module->print(stream, OpPrintingFlags().printNameLocAsPrefix());
  return text;
}

FailureOr<std::string> Compilation::emit(const EmitOptions &emitOptions) {
  Progress progress("emit", "generate code");
  if (!module->getOps<func::FuncOp>().empty())
    return module->emitError() << "the pipeline stops short of an object; end it with "
                               << target->loweringPass() << ", or pass --emit mlir";
  // The object must not depend on the source's folder.
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FileLineColLoc loc) -> Attribute {
    return FileLineColLoc::get(&context, llvm::sys::path::filename(loc.getFilename()),
                               loc.getLine(), loc.getColumn());
  });
  if (emitOptions.lineInfo)
    replacer.recursivelyReplaceElementsIn(*module, /*replaceAttrs=*/false, /*replaceLocs=*/true);
  return target->emit(*module, emitOptions);
}

FailureOr<runtime::Metadata> Compilation::metadata() {
  FailureOr<std::vector<runtime::Kernel>> kernels = recordedMetadata(*module);
  FailureOr<std::vector<runtime::Program>> programs = recordedPrograms(*module);
  if (failed(kernels) || failed(programs))
    return failure();
  runtime::Metadata result{.version = TILEC_VERSION,
                           .target = target->chip.name.str(),
                           .requirements = target->requirements(*module),
                           .kernels = std::move(*kernels),
                           .programs = std::move(*programs)};
  for (NamedAttribute define : (*module)->getAttrOfType<DictionaryAttr>(attr::defines))
    if (auto value = dyn_cast<StringAttr>(define.getValue()))
      result.defines[define.getName().str()] = value.str();
  return result;
}

std::string Compilation::constants() { return recordedConstants(*module); }

LogicalResult Compilation::publish(runtime::Metadata &metadata) const {
  if (failed(tuned.join(metadata)))
    return failure();
  for (runtime::Kernel &kernel : metadata.kernels) {
    kernel.name += options.suffix;
    for (runtime::Kernel &variant : kernel.variants)
      variant.name = kernel.name;
  }
  for (runtime::Program &program : metadata.programs) {
    program.name += options.suffix;
    for (runtime::Step &step : program.steps)
      for (std::string &kernel : step.kernels)
        kernel += options.suffix;
  }
  return success();
}

} // namespace mlir::tile
