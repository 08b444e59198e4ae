// Some of LLVM's passes take time quadratic in one feature of a function. Each of those is left out
// of a function that has far more of that feature than real kernels do. None changes a result.
#pragma once

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/IR/PassInstrumentation.h"

namespace mlir::tile {

/// As a context's gate it guards the back end.
class SlowPasses : public llvm::OptPassGate {
public:
  explicit SlowPasses(const llvm::Module &module);

  void guardOptimizer(llvm::PassInstrumentationCallbacks &callbacks) const;

  /// A manager for the back end's passes. LLVM's `sink` never asks the gate, so this leaves it out
  /// if every function of the module is to go without it.
  std::unique_ptr<llvm::legacy::PassManager> makePassManager() const;

  /// The functions that go without enough passes to be slower for it.
  llvm::ArrayRef<std::string> hugeFunctions() const { return huge; }

  bool isEnabled() const override { return !skipped.empty(); }
  bool shouldRunPass(llvm::StringRef pass, llvm::StringRef subject) const override;

private:
  bool skips(llvm::StringRef pass, llvm::StringRef function) const;

  /// By the function's name.
  llvm::StringMap<llvm::SmallVector<llvm::StringRef>> skipped;
  llvm::SmallVector<std::string> huge;
  bool someFunctionSinks = false;
  mutable std::string currentFunction;
};

/// Cuts each very long basic block into pieces. Instruction selection and scheduling work on one
/// block at a time, and are quadratic in its length.
void splitLongBlocks(llvm::Module &module);

} // namespace mlir::tile
