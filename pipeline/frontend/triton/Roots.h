// Which argument each pointer counts from.
//
// A pointer becomes an offset, and only the access knows its argument. Pointers that flow into one
// another therefore need the same root. Nearly always they come from one argument, which is then
// theirs. If a branch or a loop mixes several, all count from the first, and the others start at
// their distance from it. An address that was an integer counts from the kernel's first pointer.
#pragma once

#include "pipeline/frontend/triton/Triton.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::tile::tt {

class Roots {
public:
  /// The kernel's helpers have been inlined.
  explicit Roots(func::FuncOp kernel);

  /// The number of the argument that `pointer` counts from, if the kernel has any pointer.
  std::optional<unsigned> of(Value pointer) const;
  /// Whether an access through another argument may write the memory of this one.
  bool mayBeWrittenIndirectly(BlockArgument argument) const;
  /// The size of the widest element that counts from this argument, to which it must be aligned.
  unsigned widestBytesOf(unsigned argument) const { return widest.lookup(argument); }

private:
  void join(Value x, Value y);
  void joinFlowsOf(Operation *op);

  llvm::EquivalenceClasses<Value> classes;
  DenseMap<Value, unsigned> roots; ///< By the leaders of the classes, as is `written`.
  DenseSet<Value> written;
  DenseMap<unsigned, unsigned> widest;
};

} // namespace mlir::tile::tt
