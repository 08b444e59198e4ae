// A kernel's shared memory. The portable targets have one array of words. A profile has arrays of
// several types over the same bytes, so that any access is one instruction.
#include "pipeline/ir/Builder.h"
#include "targets/spirv/Lowering.h"

#include "llvm/ADT/StringSet.h"

namespace mlir::tile::spv {

static unsigned bytesOfView(Type type) {
  auto words = dyn_cast<VectorType>(type);
  return words ? 4 * words.getNumElements() : storageBytes(type);
}

static std::string viewName(StringRef kernel, Type type) {
  std::string suffix = (isa<FloatType>(type) ? ".f" : ".i") + std::to_string(8 * bytesOfView(type));
  return (kernel + ".shared" + (suffix == ".i32" ? "" : suffix)).str();
}

void declareShared(ImplicitLocOpBuilder &b, StringRef kernel, int64_t bytes) {
  Type i32 = b.getI32Type();
  auto declare = [&](Type element, Type whole) {
    spirv::GlobalVariableOp::create(b,
                                    spirv::PointerType::get(whole, spirv::StorageClass::Workgroup),
                                    viewName(kernel, element), nullptr);
  };
  if (!isProfile(b))
    return declare(i32, spirv::ArrayType::get(i32, llvm::divideCeil(bytes, 4)));
  spirv::StructType::StructDecorationInfo block(spirv::Decoration::Block, b.getUnitAttr());
  for (Type element :
       std::initializer_list<Type>{b.getI8Type(), b.getI16Type(), i32, VectorType::get(2, i32),
                                   VectorType::get(4, i32), b.getF16Type(), b.getF32Type()}) {
    unsigned each = bytesOfView(element);
    Type array = spirv::ArrayType::get(element, llvm::divideCeil(bytes, each), each);
    declare(element, spirv::StructType::get(array, 0, {}, block));
  }
}

void dropUnusedViews(spirv::ModuleOp module) {
  llvm::StringSet<> used;
  module.walk([&](spirv::AddressOfOp op) { used.insert(op.getVariable()); });
  for (auto variable : llvm::make_early_inc_range(module.getOps<spirv::GlobalVariableOp>()))
    if (variable.storageClass() == spirv::StorageClass::Workgroup &&
        !used.contains(variable.getSymName()))
      variable.erase();
}

Value sharedPointer(ImplicitLocOpBuilder &b, Type element, Value index) {
  auto kernel = b.getInsertionBlock()->getParent()->getParentOfType<spirv::FuncOp>();
  Value view = spirv::AddressOfOp::create(
      b, SymbolTable::lookupNearestSymbolFrom<spirv::GlobalVariableOp>(
             kernel->getParentOp(), b.getStringAttr(viewName(kernel.getName(), element))));
  return isProfile(b)
             ? spirv::AccessChainOp::create(b, view, {constant(b, b.getI32Type(), 0), index})
             : spirv::AccessChainOp::create(b, view, index);
}

Value loadShared(ImplicitLocOpBuilder &b, Value pointer) {
  return sharedWithOthers(spirv::LoadOp::create(b, pointer));
}

void storeShared(ImplicitLocOpBuilder &b, Value pointer, Value value) {
  sharedWithOthers(spirv::StoreOp::create(b, pointer, value));
}

} // namespace mlir::tile::spv
