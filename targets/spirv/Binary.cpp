// Upstream's serializer cannot say a few things, which are put into its words afterwards.

#include "targets/spirv/Binary.h"

#include "targets/spirv/Lowering.h"

#include "mlir/Target/SPIRV/SPIRVBinaryUtils.h"
#include "mlir/Target/SPIRV/Serialization.h"
#include "llvm/ADT/StringSet.h"

#include <spirv-tools/libspirv.hpp>

namespace mlir::tile::spv {
namespace {

using spirv::Opcode;

/// An instruction's first word holds its length above its opcode.
struct Words {
  Opcode opcodeAt(size_t at) const { return Opcode(all[at] & 0xFFFF); }
  size_t lengthAt(size_t at) const { return all[at] >> 16; }

  /// The first instruction from `at` on that is wanted. There must be one.
  size_t find(function_ref<bool(size_t)> isWanted, size_t at = spirv::kHeaderWordCount) const {
    while (!isWanted(at))
      at += lengthAt(at);
    return at;
  }
  size_t find(Opcode opcode, size_t from = spirv::kHeaderWordCount) const {
    return find([&](size_t at) { return opcodeAt(at) == opcode; }, from);
  }

  uint32_t idOf(StringRef symbol) const {
    return all[1 + find([&](size_t at) {
                 return opcodeAt(at) == Opcode::OpName &&
                        reinterpret_cast<const char *>(&all[at + 2]) == symbol;
               })];
  }

  /// Decorations stand just before the types.
  void decorate(uint32_t id, spirv::Decoration decoration, uint32_t literal) {
    size_t types = find([&](size_t at) {
      return opcodeAt(at) >= Opcode::OpTypeVoid && opcodeAt(at) <= Opcode::OpTypeForwardPointer;
    });
    all.insert(all.begin() + types, {spirv::getPrefixedOpcode(4, Opcode::OpDecorate), id,
                                     uint32_t(decoration), literal});
  }

  SmallVector<uint32_t, 0> all;
};

void markStateByValue(Words &words, spirv::FuncOp kernel) {
  constexpr uint32_t byValue = 2; // A Function Parameter Attribute.
  uint32_t id = words.idOf(kernel.getName());
  size_t function = words.find([&](size_t at) {
    return words.opcodeAt(at) == Opcode::OpFunction && words.all[at + 2] == id;
  });
  words.decorate(words.all[words.find(Opcode::OpFunctionParameter, function) + 2],
                 spirv::Decoration::FuncParamAttr, byValue);
}

/// The kernels whose block is fixed.
StringSet<> kernelsWithLocalSize(spirv::ModuleOp module) {
  StringSet<> names;
  for (auto mode : module.getOps<spirv::ExecutionModeOp>())
    if (mode.getExecutionMode() == spirv::ExecutionMode::LocalSize)
      names.insert(mode.getFn());
  return names;
}

/// Gives the other kernels the block that the specialization constants hold.
void specializeBlocks(Words &words, spirv::ModuleOp module) {
  if (!needsLocalSizeId(module))
    return words.decorate(words.idOf(blockSymbol), spirv::Decoration::BuiltIn,
                          uint32_t(spirv::BuiltIn::WorkgroupSize));
  constexpr auto executionModeId = Opcode(331); // Upstream has no name for it.
  StringSet<> fixed = kernelsWithLocalSize(module);
  for (auto kernel : module.getOps<spirv::FuncOp>())
    if (!fixed.contains(kernel.getName()))
      words.all.insert(words.all.begin() + words.find(Opcode::OpExecutionMode),
                       {spirv::getPrefixedOpcode(6, executionModeId), words.idOf(kernel.getName()),
                        uint32_t(spirv::ExecutionMode::LocalSizeId), words.idOf(blockSymbolOf(0)),
                        words.idOf(blockSymbolOf(1)), words.idOf(blockSymbolOf(2))});
}

/// Upstream has no ops for GLSL's NMin and NMax, so its FMin and FMax stand for them. They differ
/// only in that a NaN is ignored, where it would make the result undefined. A module for Vulkan
/// imports no other set of instructions.
void ignoreNansInExtrema(Words &words) {
  constexpr uint32_t fMin = 37, fMax = 40, nMin = 79, nMax = 80;
  for (size_t at = spirv::kHeaderWordCount; at < words.all.size(); at += words.lengthAt(at))
    if (words.opcodeAt(at) == Opcode::OpExtInst) {
      uint32_t &instruction = words.all[at + 4];
      instruction = instruction == fMin ? nMin : instruction == fMax ? nMax : instruction;
    }
}

} // namespace

bool needsLocalSizeId(spirv::ModuleOp module) {
  return module.lookupSymbol(blockSymbol) && !kernelsWithLocalSize(module).empty();
}

FailureOr<std::string> serialize(spirv::ModuleOp module, bool withLines) {
  // The serializer wants an extension along with source lines, which do not need it. It is taken
  // out again, so that the device need not have it.
  spirv::VerCapExtAttr needs = *module.getVceTriple();
  if (withLines) {
    SmallVector extensions{spirv::Extension::SPV_KHR_non_semantic_info};
    llvm::append_range(extensions, needs.getExtensions());
    module.setVceTripleAttr(spirv::VerCapExtAttr::get(needs.getVersion(),
                                                      llvm::to_vector(needs.getCapabilities()),
                                                      extensions, module.getContext()));
  }
  Words words;
  if (failed(spirv::serialize(module, words.all, {.emitDebugInfo = withLines})))
    return failure();
  if (withLines) {
    module.setVceTripleAttr(needs);
    size_t at = words.find([&](size_t one) {
      return words.opcodeAt(one) == Opcode::OpExtension &&
             StringRef(reinterpret_cast<const char *>(&words.all[one + 1]))
                 .contains("non_semantic");
    });
    words.all.erase(words.all.begin() + at, words.all.begin() + at + words.lengthAt(at));
  }
  if (!isOpenCl(module))
    ignoreNansInExtrema(words);
  if (module.lookupSymbol(blockSymbol))
    specializeBlocks(words, module);
  for (auto kernel : module.getOps<spirv::FuncOp>())
    if (auto first = kernel.getNumArguments()
                         ? dyn_cast<spirv::PointerType>(kernel.getArgumentTypes()[0])
                         : nullptr;
        first && first.getStorageClass() == spirv::StorageClass::Function)
      markStateByValue(words, kernel);
  return std::string(reinterpret_cast<const char *>(words.all.data()), words.all.size_in_bytes());
}

std::string disassemble(StringRef object) {
  std::vector<uint32_t> words(object.size() / sizeof(uint32_t));
  llvm::copy(object.take_front(words.size() * sizeof(uint32_t)),
             reinterpret_cast<char *>(words.data()));
  std::string text;
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_5);
  return tools.Disassemble(words, &text) ? text : "(not a SPIR-V module)\n";
}

} // namespace mlir::tile::spv
