// Vulkan and OpenCL, which take two flavours of SPIR-V.
#include "targets/Pipelines.h"
#include "targets/Targets.h"
#include "targets/spirv/Binary.h"
#include "targets/spirv/Lowering.h"
#include "targets/spirv/Profiles.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "llvm/Support/ScopedPrinter.h"

#include <set>

namespace mlir::tile {
namespace {

using enum spirv::Capability;

struct Row {
  StringRef name, description, api, apiVersion;
  unsigned parameterBytes;
  /// What the device must offer for each capability.
  std::vector<std::pair<spirv::Capability, const char *>> features;
};

std::vector<Row> rows() {
  return {
      {"vulkan1.2",
       "Any Vulkan 1.2 device with buffer addresses",
       "vulkan",
       "1.2",
       128,
       {{PhysicalStorageBufferAddresses, "bufferDeviceAddress"},
        {Int8, "shaderInt8"},
        {Int16, "shaderInt16"},
        {Int64, "shaderInt64"},
        {Float16, "shaderFloat16"},
        {Float64, "shaderFloat64"},
        {StorageBuffer8BitAccess, "storageBuffer8BitAccess"},
        {StorageBuffer16BitAccess, "storageBuffer16BitAccess"},
        {Int64Atomics, "shaderBufferInt64Atomics"},
        {VulkanMemoryModel, "vulkanMemoryModel"},
        {VulkanMemoryModelDeviceScope, "vulkanMemoryModelDeviceScope"},
        {WorkgroupMemoryExplicitLayoutKHR, "workgroupMemoryExplicitLayout"},
        {WorkgroupMemoryExplicitLayout8BitAccessKHR, "workgroupMemoryExplicitLayout8BitAccess"},
        {WorkgroupMemoryExplicitLayout16BitAccessKHR, "workgroupMemoryExplicitLayout16BitAccess"},
        {CooperativeMatrixKHR, "cooperativeMatrix"}}},
      {"opencl",
       "Any OpenCL 2.1 or 3.0 device that takes SPIR-V",
       "opencl",
       "2.1",
       1024,
       {{Float16, "cl_khr_fp16"},
        {Float64, "cl_khr_fp64"},
        {Int64Atomics, "cl_khr_int64_base_atomics"}}}};
}

/// The standards guarantee less shared memory and fewer threads, but desktop devices, lavapipe and
/// PoCL have these. The launcher compares a kernel's needs with its device.
Chip chipOf(const Row &row) {
  bool isVulkan = row.api == "vulkan";
  return {.name = row.name,
          .description = row.description,
          .sharedBytes = 32768,
          .maxParameterBytes = row.parameterBytes,
          .parameters = isVulkan ? Parameters::ByValueOrBuffer : Parameters::BarePointers,
          .sharedSizing = SharedSizing::Object,
          .maxGrid = {65535, 65535, 65535},
          .hasShuffle = false,
          .floatAtomics = FloatAtomics::None,
          .convertsBf16 = false,
          .hasCalls = false,
          .hasTraps = false};
}

/// Vulkan names a property after each execution mode and width.
std::vector<std::string> floatControlsOf(spirv::ModuleOp module) {
  using spirv::ExecutionMode;
  std::set<std::string> names;
  for (auto op : module.getOps<spirv::ExecutionModeOp>())
    if (ExecutionMode mode = op.getExecutionMode();
        mode == ExecutionMode::SignedZeroInfNanPreserve || mode == ExecutionMode::RoundingModeRTE)
      names.insert(("shader" + stringifyEnum(mode) + "Float" +
                    Twine(cast<IntegerAttr>(op.getValues()[0]).getInt()))
                       .str());
  return {names.begin(), names.end()};
}

class SpirvTarget : public Target {
public:
  SpirvTarget(const Row &row, Chip chip) : Target(std::move(chip)), row(row) {}

  std::string disassemble(StringRef object) const override { return spv::disassemble(object); }
  bool keepsNoAlias() const override { return true; }
  StringRef objectExtension() const override { return "spv"; }

  SmallVector<PassStep> pipeline() const override {
    SmallVector<PassStep> steps = plainPipeline(chip, "lower-to-spirv");
    for (auto [pass, next] :
         {std::pair("halve-steps", "choose-warps"), {"delay-reads", "stage-operands"}}) {
      auto *place = std::ranges::find(steps, next, &PassStep::pass);
      steps.insert(place, {place->phase, pass});
    }
    return steps;
  }

  runtime::Requirements requirements(ModuleOp lowered) const override {
    runtime::Requirements needs{.api = row.api.str(), .apiVersion = row.apiVersion.str()};
    for (spirv::ModuleOp module : lowered.getOps<spirv::ModuleOp>()) {
      for (auto [capability, feature] : row.features)
        if (llvm::is_contained(module.getVceTriple()->getCapabilities(), capability))
          needs.features.emplace_back(feature);
      if (spv::needsLocalSizeId(module)) {
        needs.apiVersion = "1.3";
        needs.features.emplace_back("maintenance4");
      }
      needs.floatControls = floatControlsOf(module);
    }
    return needs;
  }

  FailureOr<std::string> emit(ModuleOp lowered, const EmitOptions &options) const override {
    auto modules = lowered.getOps<spirv::ModuleOp>();
    if (!llvm::hasSingleElement(modules))
      return lowered.emitError(
          "there is no spirv.module to write; the pipeline must end with lower-to-spirv");
    if (options.kind == OutputKind::LlvmIr)
      return lowered.emitError() << chip.name
                                 << " does not go through LLVM; use --emit asm or --emit mlir";
    FailureOr<std::string> object = spv::serialize(*modules.begin(), options.lineInfo);
    return succeeded(object) && options.kind == OutputKind::Assembly ? disassemble(*object)
                                                                     : object;
  }

private:
  Row row;
};

Chip named(Chip chip, const spv::Profile &profile) {
  chip.name = profile.name, chip.description = profile.description;
  chip.sharedBytes = int64_t{profile.sharedKiB} * 1024;
  return chip;
}

Chip withSubgroups(Chip chip, const spv::Profile &profile) {
  // A device may allow no more than this many to a pipeline that fixes their size.
  constexpr unsigned mostSubgroups = 32;
  chip.warpSize = profile.subgroupSize, chip.maxThreads = mostSubgroups * profile.subgroupSize;
  chip.processors = profile.processors, chip.threadRegisters = profile.threadRegisters;
  chip.processorSharedBytes = int64_t{profile.processorSharedKiB} * 1024;
  chip.hasShuffle = chip.stallsOnRings = chip.idlesWhileFilling = true;
  chip.pairedMath = PairedMath::Integers;
  chip.matrixInstructions = profile.instructions;
  const MatrixInstruction &one = profile.instructions.back();
  chip.matrixScratchBytes = 4 * one.m * one.n; // No operand is larger than the sums.
  return chip;
}

class ProfileTarget : public SpirvTarget {
public:
  ProfileTarget(const Row &row, const spv::Profile &profile)
      : SpirvTarget(row, withSubgroups(named(chipOf(row), profile), profile)), profile(profile),
        portable(row, named(chipOf(row), profile)) {}

  /// Its block need not be whole subgroups.
  const Target &forThreadKernels() const override { return portable; }

  SmallVector<Value> multiply(ImplicitLocOpBuilder &builder, const MatrixInstruction &instruction,
                              const Fragments &operands) const override {
    ArithBuilder b(builder.getLoc(), builder);
    const MatrixInstruction &native =
        instruction.madeOf.empty() ? instruction : *findInstruction(instruction.madeOf);
    return spv::issueMatrices(b, native, operands.lhs, operands.rhs, operands.acc);
  }

  runtime::Requirements requirements(ModuleOp lowered) const override {
    runtime::Requirements needs = SpirvTarget::requirements(lowered);
    needs.apiVersion = "1.3";
    needs.vendorId = profile.vendorId, needs.subgroupSize = profile.subgroupSize;
    llvm::append_values(needs.features, "subgroupSizeControl", "computeFullSubgroups");
    for (spirv::ModuleOp module : lowered.getOps<spirv::ModuleOp>())
      for (spirv::Extension extension : module.getVceTriple()->getExtensions())
        needs.extensions.push_back(
            ("VK" + stringifyEnum(extension).drop_front(strlen("SPV"))).str());
    lowered.walk([&](spirv::KHRCooperativeMatrixMulAddOp op) {
      auto left = cast<spirv::CooperativeMatrixType>(op.getA().getType());
      auto sums = cast<spirv::CooperativeMatrixType>(op.getC().getType());
      runtime::MatrixShape shape{sums.getRows(), sums.getColumns(), left.getColumns(),
                                 llvm::to_string(left.getElementType()),
                                 llvm::to_string(sums.getElementType())};
      if (!llvm::is_contained(needs.matrices, shape))
        needs.matrices.push_back(shape);
    });
    return needs;
  }

private:
  const spv::Profile &profile;
  SpirvTarget portable;
};

} // namespace

void addSpirvTargets(std::vector<std::unique_ptr<Target>> &targets) {
  for (const Row &row : rows())
    targets.push_back(std::make_unique<SpirvTarget>(row, chipOf(row)));
  for (const spv::Profile &profile : spv::profiles())
    targets.push_back(std::make_unique<ProfileTarget>(rows().front(), profile));
}

void registerSpirvDialects(DialectRegistry &registry) { registry.insert<spirv::SPIRVDialect>(); }

} // namespace mlir::tile
