#include "targets/llvm/OwnMemory.h"

#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Simt.h"
#include "pipeline/layout/SharedLayout.h"

namespace mlir::tile {

/// The widest swizzle repeats after this many bytes, counted from address 0.
constexpr unsigned sharedAlignment = 1024;

static Value addressOfGlobal(ArithBuilder &b, SymbolTable &symbols, const Twine &name,
                             int64_t bytes, Attribute contents, unsigned space) {
  auto global = symbols.lookup<LLVM::GlobalOp>(name.str());
  if (!global) {
    OpBuilder nowhere(b.getContext());
    bool isConstant = space == simt::constantSpace;
    // An external array of no bytes is the shared memory that a launch asks for.
    global = LLVM::GlobalOp::create(
        nowhere, b.getLoc(), LLVM::LLVMArrayType::get(b.getI8Type(), bytes), isConstant,
        bytes || isConstant ? LLVM::Linkage::Internal : LLVM::Linkage::External, name.str(),
        contents, isConstant ? maxAccessBytes : sharedAlignment, space);
    symbols.insert(global, symbols.getOp()->getRegion(0).front().begin());
  }
  return LLVM::AddressOfOp::create(b, global);
}

void declareOwnMemory(ModuleOp module, unsigned stackSpace) {
  SymbolTable symbols(module);
  for (auto kernel : llvm::to_vector(module.getOps<func::FuncOp>())) {
    int64_t declared = getInteger(kernel, attr::declaredBytes).value_or(0), constants = 0;
    kernel.walk([&](Operation *op) {
      ArithBuilder b(op);
      Value pointer;
      if (isa<simt::SharedMemoryOp>(op)) {
        pointer = addressOfGlobal(b, symbols,
                                  "__tilec_shared" + (declared ? "_" + kernel.getName().str() : ""),
                                  declared, {}, simt::sharedSpace);
      } else if (auto constant = dyn_cast<simt::ConstantMemoryOp>(op)) {
        ArrayRef<char> bytes = constant.getContentsAttr().getRawData();
        pointer = addressOfGlobal(
            b, symbols, "__tilec_constant_" + kernel.getName() + "_" + Twine(constants++),
            int64_t(bytes.size()), b.getStringAttr(StringRef(bytes.data(), bytes.size())),
            simt::constantSpace);
      } else if (auto own = dyn_cast<simt::PrivateMemoryOp>(op)) {
        pointer = LLVM::AllocaOp::create(b, LLVM::LLVMPointerType::get(b.getContext(), stackSpace),
                                         LLVM::LLVMArrayType::get(b.getI8Type(), own.getBytes()),
                                         b.i32(1), maxAccessBytes);
        pointer = b.createOrFold<LLVM::AddrSpaceCastOp>(own.getType(), pointer);
      }
      if (pointer) {
        op->replaceAllUsesWith(ValueRange(pointer));
        op->erase();
      }
    });
  }
}

} // namespace mlir::tile
