#include "driver/Compilation.h"

#include "driver/Progress.h"
#include "driver/Source.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/lowering/abi/KernelRecord.h"
#include "targets/Targets.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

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
  if (!options.target.empty())
    target = &targetNamed(options.target);
  {
    Progress progress("read", options.source);
    module = readSource(context, diagnostics, options.source, options.defines);
  }
  return success(module && succeeded(chooseTarget()) && succeeded(chooseKernel()) &&
                 succeeded(runPipeline()));
}

LogicalResult Compilation::chooseTarget() {
  auto recorded = (*module)->getAttrOfType<StringAttr>(attr::target);
  if (!target && !recorded)
    throw UsageError("no target; pass -t with one of " + llvm::join(targetNames(), ", "));
  if (target && recorded && recorded != target->chip.name)
    return module->emitError() << "this IR was made for " << recorded.getValue() << ", not for "
                               << target->chip.name << "; compile its source again";
  if (recorded && options.pipeline.startAfter.empty() && options.pipeline.replacement.empty())
    return emitError(FileLineColLoc::get(&context, options.source, 0, 0),
                     "this IR was printed partway through the pipeline; pass --start-after with "
                     "the last pass that ran");
  target = target ? target : targetOf(*module);
  if (!target)
    return failure();
  (*module)->setAttr(attr::target, StringAttr::get(&context, target->chip.name));
  target->loadDialects(context);
  return success();
}

LogicalResult Compilation::chooseKernel() {
  if (options.kernel.empty())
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
    if (LogicalResult status = runPasses(unbuilt); succeeded(status) || unbuilt.size() == known)
      return status;
    diagnostics.rewind(saidOfSource);
    module = source->clone();
    abandonVariants(*module, unbuilt);
  }
}

LogicalResult Compilation::runPasses(UnbuiltVariants &unbuilt) {
  std::string problem;
  llvm::raw_string_ostream problems(problem);
  FailureOr<OpPassManager> parsed =
      parsePassPipeline(pipelineText(*target, options.pipeline), problems);
  if (failed(parsed))
    throw UsageError("--pipeline is not valid; --print-pipeline shows one that is:\n" +
                     StringRef(problem).trim().str());
  PassManager passes(&context);
  static_cast<OpPassManager &>(passes) = std::move(*parsed);
  passes.addInstrumentation(passProgress(*target));
  passes.addInstrumentation(watchVariants(unbuilt));
  // Verifying after each pass takes 5% of the time. It is worth that where the user
  // has changed the pipeline, or is looking for faults.
  const PipelineEdits &edits = options.pipeline;
  bool verifiesEach = edits.staysPerThread || !edits.disabled.empty() ||
                      !(edits.replacement + edits.startAfter).empty();
  passes.enableVerifier(verifiesEach);

  context.getLoadedDialect<TileDialect>()->disabledPasses = missingPasses(*target, edits);
  return success(succeeded(passes.run(*module)) && (verifiesEach || succeeded(verify(*module))));
}

std::string Compilation::printModule() {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module->print(stream, OpPrintingFlags().enableDebugInfo());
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
  if (failed(kernels))
    return failure();
  runtime::Metadata result{.version = TILEC_VERSION,
                           .target = target->chip.name.str(),
                           .requirements = target->requirements(*module),
                           .kernels = std::move(*kernels)};
  for (NamedAttribute define : (*module)->getAttrOfType<DictionaryAttr>(attr::defines))
    if (auto value = dyn_cast<StringAttr>(define.getValue()))
      result.defines[define.getName().str()] = value.str();
  return result;
}

} // namespace mlir::tile
