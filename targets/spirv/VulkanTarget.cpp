// Vulkan, and SPIR-V.
#include "targets/Targets.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Target/SPIRV/SPIRVBinaryUtils.h"
#include "mlir/Target/SPIRV/Serialization.h"

namespace mlir::tile {
namespace {

/// Vulkan guarantees less shared memory and fewer threads, but desktop devices and lavapipe have
/// these. The launcher compares a kernel's needs with its device.
Chip vulkanChip() {
  return {.name = "vulkan1.2",
          .description = "Any Vulkan 1.2 device with buffer addresses",
          .sharedBytes = 32768,
          .maxParameterBytes = 128,
          .buffersParameters = true,
          .maxGrid = {65535, 65535, 65535},
          .hasShuffle = false,
          .hasAtomicFloatAdd = false,
          .convertsBf16 = false};
}

/// The serializer declares an extension along with source lines, which do not need it. It is taken
/// out again, so that the device need not have it.
LogicalResult serializeWithLines(spirv::ModuleOp module, SmallVectorImpl<uint32_t> &words) {
  spirv::VerCapExtAttr needs = *module.getVceTriple();
  module.setVceTripleAttr(
      spirv::VerCapExtAttr::get(needs.getVersion(), llvm::to_vector(needs.getCapabilities()),
                                spirv::Extension::SPV_KHR_non_semantic_info, module.getContext()));
  if (failed(spirv::serialize(module, words, {.emitDebugInfo = true})))
    return failure();
  // An instruction's first word holds its length above its opcode.
  uint32_t *instruction = words.begin() + spirv::kHeaderWordCount;
  while (spirv::Opcode(*instruction & 0xFFFF) != spirv::Opcode::OpExtension)
    instruction += *instruction >> 16;
  words.erase(instruction, instruction + (*instruction >> 16));
  return success();
}

class VulkanTarget : public Target {
public:
  VulkanTarget() : Target(vulkanChip()) {}

  StringRef objectExtension() const override { return "spv"; }
  StringRef loweringPass() const override { return "lower-to-spirv"; }

  runtime::Requirements requirements(ModuleOp lowered) const override {
    using enum spirv::Capability;
    constexpr std::pair<spirv::Capability, const char *> features[] = {
        {PhysicalStorageBufferAddresses, "bufferDeviceAddress"},
        {Int8, "shaderInt8"},
        {Int16, "shaderInt16"},
        {Int64, "shaderInt64"},
        {Float16, "shaderFloat16"},
        {Float64, "shaderFloat64"},
        {StorageBuffer8BitAccess, "storageBuffer8BitAccess"},
        {StorageBuffer16BitAccess, "storageBuffer16BitAccess"},
        {Int64Atomics, "shaderBufferInt64Atomics"}};
    runtime::Requirements needs{.api = "vulkan", .apiVersion = "1.2"};
    for (spirv::ModuleOp module : lowered.getOps<spirv::ModuleOp>())
      for (auto [capability, feature] : features)
        if (llvm::is_contained(module.getVceTriple()->getCapabilities(), capability))
          needs.features.emplace_back(feature);
    return needs;
  }

  FailureOr<std::string> emit(ModuleOp lowered, const EmitOptions &options) const override {
    auto modules = lowered.getOps<spirv::ModuleOp>();
    if (!llvm::hasSingleElement(modules))
      return lowered.emitError(
          "there is no spirv.module to write; the pipeline must end with lower-to-spirv");
    if (options.kind == OutputKind::LlvmIr)
      return lowered.emitError("vulkan1.2 does not go through LLVM; use --emit asm or --emit mlir");
    std::string bytes;
    llvm::raw_string_ostream stream(bytes);
    if (options.kind == OutputKind::Assembly)
      return (*modules.begin())->print(stream, OpPrintingFlags().useLocalScope()), bytes + "\n";
    SmallVector<uint32_t, 0> words;
    if (failed(options.lineInfo ? serializeWithLines(*modules.begin(), words)
                                : spirv::serialize(*modules.begin(), words)))
      return failure();
    stream.write(reinterpret_cast<const char *>(words.data()), words.size_in_bytes());
    return bytes;
  }
};
} // namespace

void addSpirvTargets(std::vector<std::unique_ptr<Target>> &targets) {
  targets.push_back(std::make_unique<VulkanTarget>());
}

void registerSpirvDialects(DialectRegistry &registry) { registry.insert<spirv::SPIRVDialect>(); }

} // namespace mlir::tile
