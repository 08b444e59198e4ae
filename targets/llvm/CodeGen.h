// Runs one of LLVM's back ends on a module in the LLVM dialect.
#pragma once

#include "pipeline/ir/Target.h"

#include "llvm/IR/Module.h"

namespace mlir::tile {

struct BackEnd {
  StringRef triple, cpu, features;
  /// If given, runs the optimizer, with steps of its own around it.
  void (*aroundOptimizer)(llvm::Module &, function_ref<void()> optimize) = nullptr;
  /// If given, entry points may be compiled side by side, and this makes one text of their
  /// assembly.
  std::string (*join)(ArrayRef<std::string> pieces) = nullptr;
};

/// Optimized IR, assembly or a relocatable object, as `options` asks.
FailureOr<std::string> generateCode(ModuleOp module, const BackEnd &backEnd,
                                    const EmitOptions &options);

} // namespace mlir::tile
