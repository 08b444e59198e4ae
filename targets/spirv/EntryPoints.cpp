// What surrounds a kernel's code in a SPIR-V module.
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Simt.h"
#include "pipeline/ir/Target.h"
#include "targets/spirv/Lowering.h"

#include "llvm/ADT/SetVector.h"

#include <set>

namespace mlir::tile::spv {

using spirv::Capability, spirv::StorageClass;

/// Lays the kernel's private memory, and its constants, end to end in a variable each.
static void declareOwnMemory(func::FuncOp kernel) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.front());
  SmallVector<int32_t> constants;
  int64_t privateWords = 0;
  kernel.walk([&](Operation *op) {
    int64_t firstWord = 0;
    if (auto own = dyn_cast<simt::PrivateMemoryOp>(op)) {
      firstWord =
          std::exchange(privateWords, privateWords + llvm::divideCeil(own.getBytes() + 1, 4));
    } else if (auto table = dyn_cast<simt::ConstantMemoryOp>(op)) {
      firstWord = int64_t(constants.size());
      constants.resize(firstWord + llvm::divideCeil(table.getContents().size() + 1, 4));
      llvm::copy(table.getContents(), reinterpret_cast<int8_t *>(&constants[firstWord]));
    } else {
      return;
    }
    ImplicitLocOpBuilder at(op->getLoc(), op);
    op->replaceAllUsesWith(UnrealizedConversionCastOp::create(
        at, op->getResultTypes(), constant(at, b.getI32Type(), 4 * firstWord)));
    op->erase();
  });
  b.setInsertionPointToStart(&kernel.front());
  auto declare = [&](unsigned space, int64_t words, Attribute contents) {
    auto array = spirv::ArrayType::get(b.getI32Type(), words);
    Value initial = contents ? spirv::ConstantOp::create(b, array, contents) : Value();
    setInteger(spirv::VariableOp::create(b, spirv::PointerType::get(array, StorageClass::Function),
                                         StorageClass::Function, initial),
               spaceAttribute, space);
  };
  if (privateWords)
    declare(simt::privateSpace, privateWords, {});
  if (!constants.empty())
    declare(simt::constantSpace, int64_t(constants.size()), b.getI32ArrayAttr(constants));
}

static void declareBlock(spirv::ModuleOp module) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(module.getLoc(), module.getBody());
  SmallVector<Attribute> axes;
  for (int32_t axis = 0; axis < 3; ++axis) {
    auto extent = spirv::SpecConstantOp::create(b, blockSymbolOf(axis), b.getI32IntegerAttr(1));
    extent->setAttr("spec_id", b.getI32IntegerAttr(axis));
    axes.push_back(SymbolRefAttr::get(extent));
  }
  spirv::SpecConstantCompositeOp::create(b, VectorType::get(3, b.getI32Type()), blockSymbol,
                                         b.getArrayAttr(axes));
}

LogicalResult buildEntryPoints(ModuleOp source, spirv::ModuleOp module) {
  for (auto kernel : llvm::make_early_inc_range(source.getOps<func::FuncOp>())) {
    if (failed(blockOf(kernel)))
      return failure();
    if (kernel.getNumArguments() && !kernel.getArgAttr(0, attr::byteOffset))
      return kernel.emitError("this kernel has no parameters yet; run lower-abi before this pass");
    if (!threadsOf(kernel) && !isOpenCl(module) && !module.lookupSymbol(blockSymbol))
      declareBlock(module);
    auto b = ImplicitLocOpBuilder::atBlockEnd(kernel.getLoc(), module.getBody());
    if (int64_t bytes = getInteger(kernel, attr::declaredBytes).value_or(0))
      declareShared(b, kernel.getName(), bytes);
    // What is built in the kernel asks its module for the flavour.
    kernel->moveBefore(module.getBody(), module.getBody()->end());
    isOpenCl(module) ? takeArguments(kernel) : readPushConstants(kernel, module);
    declareOwnMemory(kernel);
    if (isProfile(module) && !isThreadKernel(kernel))
      useSubgroups(kernel, targetOf(kernel)->chip.warpSize);
    auto entry = spirv::FuncOp::create(b, kernel.getName(),
                                       b.getFunctionType(kernel.front().getArgumentTypes(), {}));
    entry->setAttr(attr::threads,
                   b.getDenseI32ArrayAttr(llvm::to_vector_of<int32_t>(launchedBlockOf(kernel))));
    entry.getBody().takeBody(kernel.getBody());
    entry.front().getTerminator()->erase();
    b.setInsertionPointToEnd(&entry.front());
    spirv::ReturnOp::create(b);
    kernel.erase();
    expandMatrices(entry, *targetOf(entry));
  }
  return success();
}

static void noteCapabilities(Operation *op, llvm::SetVector<Capability> &used) {
  SmallVector<Type> types(op->getResultTypes());
  if (auto entry = dyn_cast<spirv::FuncOp>(op))
    llvm::append_range(types, entry.getArgumentTypes());
  for (Type type : types) {
    auto pointer = dyn_cast<spirv::PointerType>(type);
    bool inBuffer = pointer && pointer.getStorageClass() == StorageClass::PhysicalStorageBuffer;
    bool inView = pointer && pointer.getStorageClass() == StorageClass::Workgroup &&
                  isProfile(op->getParentOfType<spirv::ModuleOp>());
    type = pointer ? pointer.getPointeeType() : type;
    bool isScalar = type.isIntOrFloat();
    const std::pair<bool, Capability> needs[] = {
        {type.isInteger(8), Capability::Int8},
        {type.isInteger(16), Capability::Int16},
        {type.isF16(), Capability::Float16},
        {type.isF64(), Capability::Float64},
        {inBuffer && type.isInteger(8), Capability::StorageBuffer8BitAccess},
        {inBuffer && type.isInteger(16), Capability::StorageBuffer16BitAccess},
        {inView, Capability::WorkgroupMemoryExplicitLayoutKHR},
        {inView && type.isInteger(8), Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR},
        {inView && isScalar && bitWidthOf(type) == 16,
         Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR},
        {isa<spirv::CooperativeMatrixType>(type), Capability::CooperativeMatrixKHR},
        {isa<spirv::GroupNonUniformAllOp>(op), Capability::GroupNonUniformVote},
        {isa<spirv::GroupNonUniformShuffleOp, spirv::GroupNonUniformShuffleXorOp>(op),
         Capability::GroupNonUniformShuffle},
        {type.isInteger(64) && op->getName().stripDialect().starts_with("Atomic"),
         Capability::Int64Atomics}};
    for (auto [needed, capability] : needs)
      if (needed)
        used.insert(capability);
  }
}

/// The widths of the floats that a kernel has.
static std::set<int32_t> floatWidthsOf(spirv::FuncOp entry) {
  std::set<int32_t> widths;
  entry.walk([&](Operation *op) {
    for (Type type : op->getResultTypes())
      if (isa<FloatType>(type))
        widths.insert(int32_t(type.getIntOrFloatBitWidth()));
  });
  return widths;
}

/// A kernel's modes follow from its own code alone. Adds the capabilities that they need to `used`.
static void setModes(ImplicitLocOpBuilder &b, spirv::FuncOp entry,
                     llvm::SetVector<Capability> &used) {
  using enum spirv::ExecutionMode;
  auto mode = [&](spirv::ExecutionMode kind, ArrayRef<int32_t> values) {
    spirv::ExecutionModeOp::create(b, entry, kind, values);
  };
  if (ArrayRef<int32_t> block = cast<DenseI32ArrayAttr>(entry->removeAttr(attr::threads)); block[0])
    mode(LocalSize, block);
  if (isOpenCl(b))
    return mode(ContractionOff, {});
  // Without these a driver may assume that no value is infinite, and may round towards zero. Many
  // devices lack DenormPreserve, so the launcher adds that where it can.
  for (int32_t width : floatWidthsOf(entry)) {
    mode(SignedZeroInfNanPreserve, width);
    mode(RoundingModeRTE, width);
    used.insert_range(ArrayRef{Capability::SignedZeroInfNanPreserve, Capability::RoundingModeRTE});
  }
}

void declareInterface(spirv::ModuleOp module) {
  bool openCl = isOpenCl(module);
  llvm::SetVector<Capability> used;
  if (openCl)
    used.insert_range(ArrayRef{Capability::Kernel, Capability::Addresses, Capability::Int8,
                               Capability::Int16, Capability::Int64});
  else
    used.insert_range(ArrayRef{Capability::Shader, Capability::Int64,
                               Capability::PhysicalStorageBufferAddresses,
                               Capability::GroupNonUniform});
  if (isProfile(module))
    used.insert_range(
        ArrayRef{Capability::VulkanMemoryModel, Capability::VulkanMemoryModelDeviceScope});
  module.walk([&](Operation *op) { noteCapabilities(op, used); });
  SmallVector<spirv::Extension> extensions;
  if (used.contains(Capability::WorkgroupMemoryExplicitLayoutKHR))
    extensions.push_back(spirv::Extension::SPV_KHR_workgroup_memory_explicit_layout);
  if (used.contains(Capability::CooperativeMatrixKHR))
    extensions.push_back(spirv::Extension::SPV_KHR_cooperative_matrix);

  auto b = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  for (spirv::FuncOp entry : llvm::to_vector(module.getOps<spirv::FuncOp>())) {
    llvm::SetVector<Attribute> variables;
    entry.walk([&](spirv::AddressOfOp op) {
      // SPIR-V 1.0 lists only inputs.
      if (!openCl ||
          cast<spirv::PointerType>(op.getType()).getStorageClass() == StorageClass::Input)
        variables.insert(op.getVariableAttr());
    });
    spirv::EntryPointOp::create(
        b, openCl ? spirv::ExecutionModel::Kernel : spirv::ExecutionModel::GLCompute, entry,
        variables.getArrayRef());
    setModes(b, entry, used);
  }
  module.setVceTripleAttr(
      spirv::VerCapExtAttr::get(openCl ? spirv::Version::V_1_0 : spirv::Version::V_1_5,
                                used.getArrayRef(), extensions, module.getContext()));
}

} // namespace mlir::tile::spv
