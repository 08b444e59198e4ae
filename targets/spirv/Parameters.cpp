// How an entry point gets its parameters: from push constants on Vulkan, as arguments on OpenCL.

#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Target.h"
#include "targets/spirv/Lowering.h"

namespace mlir::tile::spv {

using Builder = ImplicitLocOpBuilder;
using spirv::StorageClass;

static unsigned bytesOf(Type type) {
  return isa<LLVM::LLVMPointerType>(type) ? 8 : storageBytes(type);
}

static ArrayRef<Type> membersOf(Type type) {
  auto state = dyn_cast<LLVM::LLVMStructType>(type);
  return state ? state.getBody() : ArrayRef<Type>();
}

/// `value` has the parameter's bits.
static void replaceParameter(Builder &b, Value parameter, Value value) {
  Type type = parameter.getType();
  parameter.replaceAllUsesWith(isa<LLVM::LLVMPointerType>(type)
                                   ? UnrealizedConversionCastOp::create(b, type, value).getResult(0)
                                   : recast(b, value, type));
}

static void replaceState(Builder &b, Value state, function_ref<Value(int64_t)> readMember) {
  for (Operation *user : llvm::make_early_inc_range(state.getUsers())) {
    replaceParameter(b, user->getResult(0),
                     readMember(cast<LLVM::ExtractValueOp>(user).getPosition()[0]));
    user->erase();
  }
}

/// Where each member of the state starts, and where the last ends.
static SmallVector<int64_t> offsetsOf(ArrayRef<Type> members) {
  SmallVector<int64_t> offsets{0};
  for (Type member : members) {
    offsets.back() = int64_t(llvm::alignTo(offsets.back(), bytesOf(member)));
    offsets.push_back(offsets.back() + bytesOf(member));
  }
  return offsets;
}

/// They are declared as words, which needs no capability for narrow types.
void readPushConstants(func::FuncOp kernel, spirv::ModuleOp module) {
  if (!kernel.getNumArguments())
    return;
  auto offsetOf = [&](BlockArgument x) {
    return kernel.getArgAttrOfType<IntegerAttr>(x.getArgNumber(), attr::byteOffset).getInt();
  };
  BlockArgument last = kernel.getArguments().back();
  int64_t bytes = membersOf(last.getType()).empty() ? offsetOf(last) + bytesOf(last.getType())
                                                    : offsetsOf(membersOf(last.getType())).back();

  auto b = Builder::atBlockBegin(kernel.getLoc(), module.getBody());
  Type i32 = b.getI32Type(), i64 = b.getI64Type();
  bool inBuffer = bytes > targetOf(kernel)->chip.maxParameterBytes;
  auto block = spirv::StructType::get(
      spirv::ArrayType::get(i32, inBuffer ? 2 : llvm::divideCeil(bytes, 4), 4), 0);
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
  Value buffer = inBuffer ? pushed(0) : Value();
  buffer = inBuffer ? joinHalves(b, buffer, pushed(4)) : Value();
  auto wordAt = [&](int64_t offset) {
    return inBuffer
               ? loadWord(b, spirv::IAddOp::create(b, buffer, constant(b, i64, offset / 4 * 4)))
               : pushed(offset);
  };
  auto read = [&](int64_t offset, Type type) -> Value {
    Value word = wordAt(offset);
    if (bytesOf(type) == 8)
      return joinHalves(b, word, wordAt(offset + 4));
    return offset % 4
               ? spirv::ShiftRightLogicalOp::create(b, word, constant(b, i32, offset % 4 * 8))
               : word;
  };
  for (BlockArgument parameter : kernel.getArguments())
    if (ArrayRef<Type> members = membersOf(parameter.getType()); members.empty())
      replaceParameter(b, parameter, read(offsetOf(parameter), parameter.getType()));
    else
      replaceState(b, parameter, [&](int64_t member) {
        return read(offsetsOf(members)[member], members[member]);
      });
  kernel.front().eraseArguments(0, kernel.getNumArguments());
}

void takeArguments(func::FuncOp kernel) {
  Block &body = kernel.front();
  auto b = Builder::atBlockBegin(kernel.getLoc(), &body);
  unsigned count = body.getNumArguments();
  for (unsigned number = 0; number < count; ++number) {
    Value parameter = body.getArgument(number);
    auto add = [&](Type type) { return body.addArgument(type, parameter.getLoc()); };
    if (ArrayRef<Type> members = membersOf(parameter.getType()); !members.empty()) {
      Value state =
          add(spirv::PointerType::get(spirv::StructType::get(members), StorageClass::Function));
      replaceState(b, parameter, [&](int64_t member) -> Value {
        return spirv::LoadOp::create(
            b, spirv::AccessChainOp::create(b, state, constant(b, b.getI32Type(), member)));
      });
    } else if (isa<LLVM::LLVMPointerType>(parameter.getType())) {
      Value pointer = add(spirv::PointerType::get(b.getI8Type(), StorageClass::CrossWorkgroup));
      replaceParameter(b, parameter, spirv::ConvertPtrToUOp::create(b, b.getI64Type(), pointer));
    } else {
      parameter.replaceAllUsesWith(add(parameter.getType()));
    }
  }
  body.eraseArguments(0, count);
}

} // namespace mlir::tile::spv
