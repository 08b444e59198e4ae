// What the simulator reports.
#pragma once

#include "mlir/IR/Operation.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile::sim {

/// Thrown where a kernel does what a GPU would not do reliably. It ends the launch.
struct Fault {
  struct Remark {
    Operation *op;
    std::string text;
  };

  template <typename... Args>
  Fault(Operation *op, const char *format, Args &&...args)
      : error{op, llvm::formatv(format, std::forward<Args>(args)...)} {}

  template <typename... Args>
  Fault &note(Operation *op, const char *format, Args &&...args) {
    notes.push_back({op, llvm::formatv(format, std::forward<Args>(args)...)});
    return *this;
  }

  Remark error;
  std::vector<Remark> notes;
};

} // namespace mlir::tile::sim
