#include "driver/Source.h"

#include "driver/AffineText.h"
#include "driver/Faults.h"
#include "driver/Libraries.h"
#include "driver/SourceFile.h"
#include "driver/TextLimits.h"
#include "driver/TransformScripts.h"
#include "pipeline/frontend/import/Respell.h"
#include "pipeline/frontend/threads/ImportThreads.h"
#include "pipeline/frontend/triton/Functions.h"
#include "pipeline/ir/Annotations.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"

namespace mlir::tile {

/// The parser's name for the expanded text. Printed IR has locations of its own, which differ by
/// it.
constexpr StringLiteral expandedName = "<expanded>";

/// Without its %. Empty if the source gives it none of its own.
static StringRef nameOf(Value value, const AsmParserState &state) {
  SMRange text;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    const AsmParserState::BlockDefinition *block = state.getBlockDef(argument.getOwner());
    if (block && argument.getArgNumber() < block->arguments.size())
      text = block->arguments[argument.getArgNumber()].loc;
  } else if (const AsmParserState::OperationDefinition *op =
                 state.getOpDef(value.getDefiningOp())) {
    for (const auto &group : op->resultGroups)
      if (group.startIndex == cast<OpResult>(value).getResultNumber())
        text = group.definition.loc;
  }
  return text.isValid()
             ? StringRef(text.Start.getPointer(), text.End.getPointer() - text.Start.getPointer())
                   .drop_front()
             : "";
}

static void recordArgumentNames(ModuleOp module, const AsmParserState &state) {
  for (auto kernel : module.getOps<func::FuncOp>())
    for (unsigned number = 0;
         kernel.isPublic() && !kernel.isExternal() && number < kernel.getNumArguments(); ++number)
      // After `lower-abi` the arguments are parameters, and have no names.
      if (StringRef name = nameOf(kernel.getArgument(number), state);
          !name.empty() && !kernel.getArgAttr(number, attr::name) &&
          !kernel.getArgAttr(number, attr::byteOffset))
        kernel.setArgAttr(number, attr::name, StringAttr::get(module.getContext(), name));
}

static void recordDefines(ModuleOp module, const Defines &given, const Defines &used) {
  Builder b(module);
  NamedAttrList values(module->getAttrOfType<DictionaryAttr>(attr::defines));
  for (const auto &[name, value] : given)
    if (used.contains(name))
      values.set(name, b.getStringAttr(value));
  module->setAttr(attr::defines, values.getDictionary(b.getContext()));
}

namespace {
struct ParsedFile {
  OwningOpRef<ModuleOp> module;
  Defines used;
  Expansion parsedText;
  AsmParserState state; ///< It points into that.
};
} // namespace

/// Its resources stay where they are in `bytes`, which the diagnostics keep.
static std::unique_ptr<ParsedFile> parseBytecode(const ParserConfig &config, StringRef bytes,
                                                 FileLineColLoc file) {
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(bytes, file.getFilename(), false),
                              {});
  Block block;
  if (failed(readBytecodeFile(sources, &block, config)))
    return emitError(file) << "cannot read this bytecode; if it is from a later MLIR than "
                           << LLVM_VERSION_MAJOR << ", save it as text",
           nullptr;
  auto parsed = std::make_unique<ParsedFile>();
  parsed->module = mlir::detail::constructContainerOpForParserIfNecessary<ModuleOp>(
      &block, config.getContext(), file);
  if (!parsed->module)
    return nullptr;
  parsed->module->walk([&](Operation *op) {
    if (!sourcePosition(op->getLoc()))
      op->setLoc(file);
  });
  dropScriptModules(*parsed->module);
  return parsed;
}

static std::unique_ptr<ParsedFile> parseFile(const ParserConfig &config, Diagnostics &diagnostics,
                                             const std::string &path, const Defines &defines,
                                             bool isLibrary) {
  MLIRContext &context = *config.getContext();
  auto file = FileLineColLoc::get(&context, path == "-" ? "<stdin>" : path, 0, 0);
  if (!diagnostics.textOf(file.getFilename())) {
    std::unique_ptr<llvm::MemoryBuffer> buffer = readSourceFile(path, file);
    if (!buffer)
      return nullptr;
    diagnostics.addSource(std::move(buffer));
  }
  StringRef whole = *diagnostics.textOf(file.getFilename());
  if (isBytecode({whole, path}))
    return parseBytecode(config, whole, file);
  StringRef original = withoutResources(whole), resources = whole.drop_front(original.size());
  if (!isLibrary)
    noteSource(original);
  auto expanded = expandTemplate(original, defines);
  if (auto *error = std::get_if<TemplateError>(&expanded))
    return emitError(diagnostics.locate(original.data() + error->offset), error->message), nullptr;
  auto &expansion = std::get<Expansion>(expanded);
  auto locate = [&](size_t offset) {
    return diagnostics.locate(original.data() + expansion.originalOffset(offset));
  };
  if (std::optional<TemplateError> excess = findExcess(expansion.text))
    return emitError(locate(excess->offset), excess->message), nullptr;
  blankTransformScripts(expansion.text);
  auto rewritten = protectAffineExpressions(expansion.text, context);
  if (auto *error = std::get_if<TemplateError>(&rewritten))
    return emitError(locate(error->offset), error->message), nullptr;
  auto parsed = std::make_unique<ParsedFile>();
  Expansion &safe = parsed->parsedText = std::get<Expansion>(std::move(rewritten));
  size_t codeBytes = safe.text.size();
  if (std::optional<TemplateError> excess = findExcess(resources))
    return emitError(diagnostics.locate(resources.data() + excess->offset), excess->message),
           nullptr;
  StringRef parsedText = safe.text == original ? whole : StringRef(safe.text += resources);

  llvm::SourceMgr text;
  text.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(parsedText, expandedName), {});
  auto relocate = [&](FileLineColLoc loc) {
    if (loc.getFilename() != expandedName)
      return loc;
    SMLoc place =
        loc.getLine() ? text.FindLocForLineAndColumn(1, loc.getLine(), loc.getColumn()) : SMLoc();
    if (!place.isValid())
      return file;
    size_t offset = place.getPointer() - parsedText.data();
    return offset > codeBytes ? diagnostics.locate(resources.data() + offset - codeBytes)
                              : locate(safe.originalOffset(offset));
  };
  diagnostics.relocate = relocate;
  llvm::scope_exit forget([&] { diagnostics.relocate = nullptr; });
  Block block;
  if (failed(parseAsmSourceFile(text, &block, config, &parsed->state)))
    return nullptr;
  OwningOpRef<ModuleOp> module =
      mlir::detail::constructContainerOpForParserIfNecessary<ModuleOp>(&block, &context, file);
  if (!module)
    return nullptr;

  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FileLineColLoc loc) -> Attribute { return relocate(loc); });
  replacer.recursivelyReplaceElementsIn(*module, /*replaceAttrs=*/false, /*replaceLocs=*/true);
  dropScriptModules(*module);
  parsed->module = std::move(module);
  parsed->used = std::move(expansion.used);
  return parsed;
}

Source readSource(MLIRContext &context, Diagnostics &diagnostics, const SourceFiles &files,
                  const Defines &defines) {
  // A call of a library's helper needs no declaration, so it is valid only once they are joined.
  ParserConfig config(&context, /*verifyAfterParse=*/files.libraries.empty());
  std::unique_ptr<ParsedFile> main = parseFile(config, diagnostics, files.source, defines, false);
  if (!main)
    return {};
  ModuleOp module = *main->module;
  Defines withDefaults = defines;
  withDefaults.insert(main->used.begin(), main->used.end());
  std::vector<OwningOpRef<ModuleOp>> libraries;
  for (auto [number, path] : llvm::enumerate(files.libraries)) {
    auto isSame = [&](StringRef other) { return llvm::sys::fs::equivalent(path, other); };
    if (llvm::any_of(ArrayRef(files.libraries).take_front(number), isSame))
      continue;
    std::unique_ptr<ParsedFile> library = parseFile(config, diagnostics, path, withDefaults, true);
    if (!library)
      return {};
    main->used.merge(library->used);
    libraries.push_back(std::move(library->module));
  }
  if (!libraries.empty() && (failed(linkLibraries(module, libraries)) || failed(verify(module))))
    return {};
  if (failed(tt::respellFunctions(module)))
    return {};
  recordArgumentNames(module, main->state);
  respellMemory(module);
  if (failed(importThreadKernels(module, [&](Value value) { return nameOf(value, main->state); })))
    return {};
  recordDefines(module, defines, main->used);
  return {std::move(main->module), std::move(main->used)};
}

} // namespace mlir::tile
