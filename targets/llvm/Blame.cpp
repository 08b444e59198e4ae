#include "targets/llvm/Blame.h"

#include "pipeline/dialect/Annotations.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::tile {

/// What LLVM's messages call an op that an author may have written. Empty for any other.
static std::string nameInBackEnd(Operation *op) {
  StringRef name = op->getName().stripDialect();
  if (auto call = dyn_cast<LLVM::CallIntrinsicOp>(op))
    return call.getIntrin().str();
  if (isa<LLVM::InlineAsmOp>(op))
    return "inline asm";
  if (!isa<LLVM::LLVMDialect>(op->getDialect()))
    return name.str();
  return name.consume_front("intr.") ? " f" + name.str() : "";
}

bool blameAuthor(ModuleOp module, StringRef reason, StringRef chip) {
  Operation *culprit = nullptr;
  size_t longest = 0;
  for (auto kernel : module.getOps<LLVM::LLVMFuncOp>())
    if (kernel->hasAttr(attr::threads))
      kernel.walk([&](Operation *op) {
        if (std::string name = nameInBackEnd(op); name.size() > longest && reason.contains(name))
          culprit = op, longest = name.size();
      });
  if (isa_and_present<LLVM::InlineAsmOp>(culprit))
    culprit->emitError(reason);
  else if (culprit)
    culprit->emitError() << chip << " has no instruction for this op, which needs "
                         << culprit->getName() << "; compile for a chip that has"
                         << (isa<LLVM::LLVMDialect>(culprit->getDialect()) ? ", or use math" : "");
  return culprit;
}

} // namespace mlir::tile
