#include "driver/Source.h"

#include "pipeline/dialect/Annotations.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/ScopeExit.h"

namespace mlir::tile {

/// The parser's name for the expanded text. Printed IR has locations of its own, which differ by
/// it.
constexpr StringLiteral expandedName = "<expanded>";
/// MLIR's parser recurses on each bracket.
constexpr int maxNesting = 256;

static std::unique_ptr<llvm::MemoryBuffer> readText(const std::string &path, Location file) {
  auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!buffer)
    return emitError(file) << "cannot read this source: " << buffer.getError().message(), nullptr;
  StringRef text = (*buffer)->getBuffer();
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    return emitError(file, "this source is UTF-16; save it as UTF-8"), nullptr;
  if (text.starts_with("ML\xEFR"))
    return emitError(file, "this source is MLIR bytecode; print it as text with mlir-opt"), nullptr;
  if (text.contains('\0'))
    return emitError(file, "this source is not text; give tilec a file of MLIR, in UTF-8"), nullptr;
  text.consume_front("\xEF\xBB\xBF");
  return llvm::MemoryBuffer::getMemBufferCopy(text, (*buffer)->getBufferIdentifier());
}

/// The offset of the first bracket that is nested too deeply.
static std::optional<size_t> findDeepNesting(StringRef text) {
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("//"))
      at = std::min(text.find('\n', at), text.size() - 1);
    depth += StringRef("([{<").contains(text[at]) - StringRef(")]}>").contains(text[at]);
    if (depth = std::max(depth, 0); depth > maxNesting)
      return at;
  }
  return std::nullopt;
}

static void recordArgumentNames(ModuleOp module, const AsmParserState &state) {
  for (auto kernel : module.getOps<func::FuncOp>()) {
    const AsmParserState::BlockDefinition *block =
        kernel.isExternal() ? nullptr : state.getBlockDef(&kernel.front());
    if (!block || !kernel.isPublic())
      continue;
    for (auto [number, argument] : llvm::enumerate(block->arguments)) {
      StringRef name(argument.loc.Start.getPointer(),
                     argument.loc.End.getPointer() - argument.loc.Start.getPointer());
      // After `lower-abi` the arguments are parameters, and have no names.
      if (!kernel.getArgAttr(number, attr::name) && !kernel.getArgAttr(number, attr::byteOffset))
        kernel.setArgAttr(number, attr::name,
                          StringAttr::get(module.getContext(), name.drop_front()));
    }
  }
}

static void recordDefines(ModuleOp module, const Defines &given, const Expansion &expansion,
                          Location file) {
  Builder b(module);
  NamedAttrList values(module->getAttrOfType<DictionaryAttr>(attr::defines));
  for (const auto &[name, value] : given)
    if (!expansion.used.contains(name) && !values.get(name))
      emitWarning(file) << "-D" << name << " is not used; this source has no ${" << name << "}";
  for (const auto &[name, value] : given)
    if (expansion.used.contains(name))
      values.set(name, b.getStringAttr(value));
  module->setAttr(attr::defines, values.getDictionary(b.getContext()));
}

OwningOpRef<ModuleOp> readSource(MLIRContext &context, Diagnostics &diagnostics,
                                 const std::string &path, const Defines &defines) {
  Location file = FileLineColLoc::get(&context, path == "-" ? "<stdin>" : path, 0, 0);
  std::unique_ptr<llvm::MemoryBuffer> buffer = readText(path, file);
  if (!buffer)
    return nullptr;
  StringRef original = diagnostics.addSource(std::move(buffer));
  auto expanded = expandTemplate(original, defines);
  if (auto *error = std::get_if<TemplateError>(&expanded))
    return emitError(diagnostics.locate(original.data() + error->offset), error->message), nullptr;
  const Expansion &expansion = std::get<Expansion>(expanded);
  auto locate = [&](size_t offset) {
    return diagnostics.locate(original.data() + expansion.originalOffset(offset));
  };
  if (std::optional<size_t> offset = findDeepNesting(expansion.text))
    return emitError(locate(*offset)) << "brackets nest more than " << maxNesting << " deep here",
           nullptr;

  llvm::SourceMgr text;
  text.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(expansion.text, expandedName), {});
  auto relocate = [&](FileLineColLoc loc) {
    if (loc.getFilename() != expandedName)
      return loc;
    SMLoc place =
        loc.getLine() ? text.FindLocForLineAndColumn(1, loc.getLine(), loc.getColumn()) : SMLoc();
    return place.isValid() ? locate(place.getPointer() - expansion.text.data())
                           : cast<FileLineColLoc>(file);
  };
  diagnostics.relocate = relocate;
  llvm::scope_exit forget([&] { diagnostics.relocate = nullptr; });
  Block block;
  AsmParserState state;
  if (failed(parseAsmSourceFile(text, &block, ParserConfig(&context), &state)))
    return nullptr;
  OwningOpRef<ModuleOp> module =
      mlir::detail::constructContainerOpForParserIfNecessary<ModuleOp>(&block, &context, file);
  if (!module)
    return nullptr;

  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FileLineColLoc loc) -> Attribute { return relocate(loc); });
  replacer.recursivelyReplaceElementsIn(*module, /*replaceAttrs=*/false, /*replaceLocs=*/true);
  recordArgumentNames(*module, state);
  recordDefines(*module, defines, expansion, file);
  return module;
}

} // namespace mlir::tile
