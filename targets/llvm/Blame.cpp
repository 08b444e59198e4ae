#include "targets/llvm/Blame.h"

#include "pipeline/ir/Annotations.h"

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

/// Where LLVM names no op, the suspects are all that tilec passed on to it unchecked.
static bool blameForeignOps(ModuleOp module, StringRef reason, StringRef chip) {
  constexpr size_t mostNotes = 5;
  auto suspects = llvm::filter_to_vector(module.getOps<LLVM::LLVMFuncOp>(), [](Operation *kernel) {
    return kernel->hasAttr(attr::foreignOps);
  });
  if (suspects.empty())
    return false;
  auto *named = llvm::find_if(suspects, [&](LLVM::LLVMFuncOp kernel) {
    return reason.contains("function: " + kernel.getName().str());
  });
  LLVM::LLVMFuncOp kernel = named == suspects.end() ? suspects[0] : *named;
  InFlightDiagnostic error = kernel.emitError() << "LLVM cannot compile this kernel for " << chip
                                                << ": " << reason.trim().split('\n').first;
  for (Attribute place :
       kernel->getAttrOfType<ArrayAttr>(attr::foreignOps).getValue().take_front(mostNotes))
    error.attachNote(cast<LocationAttr>(place)) << "check this op, which goes to LLVM as written";
  return true;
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
  return culprit || blameForeignOps(module, reason, chip);
}

} // namespace mlir::tile
