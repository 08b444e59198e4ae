#include "targets/amd/CodeObject.h"
#include "targets/EntryPoints.h"
#include "llvm-c/Disassembler.h"

#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Object/ELFObjectFile.h"

namespace mlir::tile::amd {

/// LLVM has just written the object, so it is well formed.
static StringRef metadataNote(StringRef object) {
  auto file = llvm::cantFail(llvm::object::ELF64LEFile::create(object));
  StringRef found;
  for (const auto &section : llvm::cantFail(file.sections())) {
    if (section.sh_type != llvm::ELF::SHT_NOTE)
      continue;
    llvm::Error error = llvm::Error::success();
    for (const auto &note : file.notes(section, error))
      if (note.getType() == llvm::ELF::NT_AMDGPU_METADATA)
        found = note.getDescAsStringRef(section.sh_addralign);
    llvm::cantFail(std::move(error));
  }
  return found;
}

void readResources(StringRef object, ModuleOp lowered, MutableArrayRef<runtime::Kernel> kernels) {
  llvm::StringMap<runtime::Kernel *> entries;
  for (runtime::Kernel *entry : entryPointsOf(kernels))
    entries[entry->symbol] = entry;
  llvm::msgpack::Document notes;
  notes.readFromBlob(metadataNote(object), /*Multi=*/false);
  for (llvm::msgpack::DocNode &entry : notes.getRoot().getMap()["amdhsa.kernels"].getArray()) {
    auto count = [&](StringRef field) { return unsigned(entry.getMap()[field].getUInt()); };
    runtime::Kernel &kernel = *entries.at(entry.getMap()[".name"].getString());
    kernel.resources = {count(".vgpr_count"), count(".sgpr_count"),
                        count(".private_segment_fixed_size"), count(".group_segment_fixed_size")};
    if (unsigned spilled = count(".vgpr_spill_count"); spilled && kernel.resources->scratchBytes)
      lowered.lookupSymbol(kernel.symbol)->emitWarning()
          << "each thread of this kernel spills " << spilled
          << " registers to scratch memory; use smaller tiles, fewer stages or more tile.warps";
  }
}

static void printInstructions(LLVMDisasmContextRef disassembler, StringRef code,
                              raw_ostream &stream) {
  std::array<char, 256> line{};
  for (size_t at = 0; at < code.size();) {
    size_t bytes =
        LLVMDisasmInstruction(disassembler, const_cast<uint8_t *>(code.bytes_begin()) + at,
                              code.size() - at, at, line.data(), line.size());
    stream << "  " << (bytes ? StringRef(line.data()).trim() : "(no instruction)") << "\n";
    at += bytes ? bytes : 4;
  }
}

std::string disassemble(StringRef object, StringRef chip) {
  using llvm::expectedToOptional;
  auto file = expectedToOptional(llvm::object::ELF64LEObjectFile::create({object, ""}));
  if (!file)
    return "(not a code object)\n";
  std::unique_ptr<void, decltype(&LLVMDisasmDispose)> disassembler(
      LLVMCreateDisasmCPU("amdgcn-amd-amdhsa", chip.str().c_str(), nullptr, 0, nullptr, nullptr),
      LLVMDisasmDispose);
  std::string text;
  llvm::raw_string_ostream stream(text);
  for (llvm::object::ELFSymbolRef symbol : file->symbols()) {
    auto section = expectedToOptional(symbol.getSection());
    if (symbol.getELFType() != llvm::ELF::STT_FUNC || !section || *section == file->section_end())
      continue;
    StringRef code = expectedToOptional((*section)->getContents()).value_or("");
    uint64_t start = expectedToOptional(symbol.getAddress()).value_or(0) - (*section)->getAddress();
    stream << expectedToOptional(symbol.getName()).value_or("") << ":\n";
    printInstructions(disassembler.get(), code.substr(start, symbol.getSize()), stream);
  }
  return text;
}

} // namespace mlir::tile::amd
