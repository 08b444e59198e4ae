// What surrounds a kernel's code in a Vulkan module.
#include "pipeline/Target.h"
#include "pipeline/dialect/Annotations.h"
#include "targets/spirv/Lowering.h"

#include "llvm/ADT/SetVector.h"

namespace mlir::tile::vulkan {

using spirv::Capability, spirv::StorageClass;

constexpr StringLiteral threadsAttribute = "threads";

static unsigned bytesOf(Type type) {
  return isa<LLVM::LLVMPointerType>(type) ? 8 : storageBytes(type);
}

/// Push constants are declared as words, which needs no capability for narrow types.
static LogicalResult readParameters(func::FuncOp kernel, spirv::ModuleOp module) {
  SmallVector<int64_t> offsets;
  for (unsigned number = 0; number < kernel.getNumArguments(); ++number) {
    auto offset = kernel.getArgAttrOfType<IntegerAttr>(number, attr::byteOffset);
    if (!offset)
      return kernel.emitError("this kernel has no parameters yet; run lower-abi before this pass");
    offsets.push_back(offset.getInt());
  }
  if (offsets.empty())
    return success();

  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), module.getBody());
  Type i32 = b.getI32Type(), i64 = b.getI64Type();
  auto words =
      unsigned(llvm::divideCeil(offsets.back() + bytesOf(kernel.getArgumentTypes().back()), 4));
  bool inBuffer = 4 * words > targetOf(kernel)->chip.maxParameterBytes;
  auto block = spirv::StructType::get(spirv::ArrayType::get(i32, inBuffer ? 2 : words, 4), 0);
  auto variable =
      spirv::GlobalVariableOp::create(b, spirv::PointerType::get(block, StorageClass::PushConstant),
                                      (kernel.getName() + ".parameters").str(), nullptr);
  b.setInsertionPointToStart(&kernel.front());
  Value base = spirv::AddressOfOp::create(b, variable);
  auto pushed = [&](int64_t offset) -> Value {
    return spirv::LoadOp::create(
        b,
        spirv::AccessChainOp::create(b, base, {constant(b, i32, 0), constant(b, i32, offset / 4)}));
  };
  auto joined = [&](Value low, Value high) -> Value {
    return spirv::BitcastOp::create(
        b, i64, spirv::CompositeConstructOp::create(b, VectorType::get(2, i32), {low, high}));
  };
  Value buffer = inBuffer ? pushed(0) : Value();
  buffer = inBuffer ? joined(buffer, pushed(4)) : Value();
  auto wordAt = [&](int64_t offset) {
    return inBuffer
               ? loadWord(b, spirv::IAddOp::create(b, buffer, constant(b, i64, offset / 4 * 4)))
               : pushed(offset);
  };
  for (auto [argument, offset] : llvm::zip(kernel.getArguments(), offsets)) {
    Value value = wordAt(offset);
    if (bytesOf(argument.getType()) == 8)
      value = joined(value, wordAt(offset + 4));
    else if (offset % 4)
      value = spirv::ShiftRightLogicalOp::create(b, value, constant(b, i32, offset % 4 * 8));
    argument.replaceAllUsesWith(
        isa<LLVM::LLVMPointerType>(argument.getType())
            ? UnrealizedConversionCastOp::create(b, argument.getType(), value).getResult(0)
            : recast(b, value, argument.getType()));
  }
  kernel.front().eraseArguments(0, offsets.size());
  return success();
}

LogicalResult buildEntryPoints(ModuleOp source, spirv::ModuleOp module) {
  for (auto kernel : llvm::make_early_inc_range(source.getOps<func::FuncOp>())) {
    FailureOr<BlockShape> block = blockOf(kernel);
    if (failed(block) || failed(readParameters(kernel, module)))
      return failure();
    auto b = ImplicitLocOpBuilder::atBlockEnd(kernel.getLoc(), module.getBody());
    if (int64_t bytes = getInteger(kernel, attr::sharedBytes).value_or(0)) {
      auto array = spirv::ArrayType::get(b.getI32Type(), llvm::divideCeil(bytes, 4));
      spirv::GlobalVariableOp::create(b, spirv::PointerType::get(array, StorageClass::Workgroup),
                                      sharedArrayOf(kernel.getName()), nullptr);
    }
    auto entry = spirv::FuncOp::create(b, kernel.getName(), b.getFunctionType({}, {}));
    setInteger(entry, threadsAttribute, block->threads());
    entry.getBody().takeBody(kernel.getBody());
    entry.front().getTerminator()->erase();
    b.setInsertionPointToEnd(&entry.front());
    spirv::ReturnOp::create(b);
    kernel.erase();
  }
  return success();
}

static void noteCapabilities(Operation *op, llvm::SetVector<Capability> &used) {
  for (Type type : op->getResultTypes()) {
    auto pointer = dyn_cast<spirv::PointerType>(type);
    bool inBuffer = pointer && pointer.getStorageClass() == StorageClass::PhysicalStorageBuffer;
    type = pointer ? pointer.getPointeeType() : type;
    const std::pair<bool, Capability> needs[] = {
        {type.isInteger(8), Capability::Int8},
        {type.isInteger(16), Capability::Int16},
        {type.isF16(), Capability::Float16},
        {type.isF64(), Capability::Float64},
        {inBuffer && type.isInteger(8), Capability::StorageBuffer8BitAccess},
        {inBuffer && type.isInteger(16), Capability::StorageBuffer16BitAccess},
        {type.isInteger(64) && op->getName().stripDialect().starts_with("Atomic"),
         Capability::Int64Atomics}};
    for (auto [needed, capability] : needs)
      if (needed)
        used.insert(capability);
  }
}

void declareInterface(spirv::ModuleOp module) {
  llvm::SetVector<Capability> used;
  used.insert_range(ArrayRef{Capability::Shader, Capability::Int64,
                             Capability::PhysicalStorageBufferAddresses,
                             Capability::SignedZeroInfNanPreserve});
  module.walk([&](Operation *op) { noteCapabilities(op, used); });
  if (used.contains(Capability::Float16))
    used.insert(Capability::RoundingModeRTE);
  module.setVceTripleAttr(spirv::VerCapExtAttr::get(spirv::Version::V_1_5, used.getArrayRef(), {},
                                                    module.getContext()));

  auto b = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  for (spirv::FuncOp entry : llvm::to_vector(module.getOps<spirv::FuncOp>())) {
    llvm::SetVector<Attribute> variables;
    entry.walk([&](spirv::AddressOfOp op) { variables.insert(op.getVariableAttr()); });
    spirv::EntryPointOp::create(b, spirv::ExecutionModel::GLCompute, entry,
                                variables.getArrayRef());
    auto mode = [&](spirv::ExecutionMode kind, ArrayRef<int32_t> values) {
      spirv::ExecutionModeOp::create(b, entry, kind, values);
    };
    mode(spirv::ExecutionMode::LocalSize, {int32_t(*getInteger(entry, threadsAttribute)), 1, 1});
    entry->removeAttr(threadsAttribute);
    // Without these a driver may assume that no value is infinite, and may truncate to f16.
    mode(spirv::ExecutionMode::SignedZeroInfNanPreserve, 32);
    if (used.contains(Capability::Float64))
      mode(spirv::ExecutionMode::SignedZeroInfNanPreserve, 64);
    if (used.contains(Capability::Float16)) {
      mode(spirv::ExecutionMode::SignedZeroInfNanPreserve, 16);
      mode(spirv::ExecutionMode::RoundingModeRTE, 16);
    }
  }
}

} // namespace mlir::tile::vulkan
