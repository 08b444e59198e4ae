// Runs one of LLVM's back ends on a module in the LLVM dialect.
#pragma once

#include "pipeline/Target.h"

#include "llvm/IR/Module.h"

namespace mlir::tile {

/// What a program's handler of LLVM's fatal errors throws. LLVM's own frames are not cleaned up.
struct FatalError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct BackEnd {
  StringRef triple, cpu, features;
  /// If given, runs the optimizer, with steps of its own around it.
  void (*aroundOptimizer)(llvm::Module &, function_ref<void()> optimize) = nullptr;
};

/// Optimized IR, assembly or a relocatable object, as `options` asks.
FailureOr<std::string> generateCode(ModuleOp module, const BackEnd &backEnd,
                                    const EmitOptions &options);

} // namespace mlir::tile
