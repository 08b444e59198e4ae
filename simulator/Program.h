// A kernel's per-thread code, compiled for the host.
#pragma once

#include "simulator/machine/Call.h"

#include "mlir/IR/BuiltinOps.h"

#include <deque>

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir::tile::sim {

/// Arithmetic and control flow run natively. Every other op becomes a call of its model.
class Program {
public:
  /// Null after a diagnostic. The program refers to the module's ops.
  static std::unique_ptr<Program> compile(ModuleOp module, StringRef kernel);
  ~Program();

  /// Runs the kernel in the running thread.
  void run(const char *parameters) const { entry(parameters); }
  /// A bound on the stack that a thread needs.
  size_t frameBytes = 0;

private:
  LogicalResult instrument(Operation *original, Operation *copy, Value frame);
  LogicalResult generate(ModuleOp module, StringRef kernel);

  std::deque<Site> sites;
  uint32_t largestFrame = 0;
  std::unique_ptr<llvm::orc::LLJIT> jit;
  void (*entry)(const char *) = nullptr;
};

} // namespace mlir::tile::sim
