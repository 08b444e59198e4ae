// Turns scalar code into the expression trees that a launcher evaluates.
#pragma once

#include "pipeline/ir/Target.h"

namespace mlir::tile {

/// The name by which a launcher knows a kernel's argument.
std::string argumentName(Value argument);

/// The tree that computes `value`. If there is none, `culprit` gets the value that the launcher
/// cannot compute.
std::optional<runtime::Expression> launchExpression(Value value, Value &culprit);

/// Likewise, but it reports at `user` that the launcher cannot compute `what`.
FailureOr<runtime::Expression> launchExpression(Value value, Operation *user, StringRef what);

/// Its name and type. It is neither read nor written.
runtime::Argument describeArgument(BlockArgument argument);

/// Reports at `user` if the tree of `value` would be too large.
LogicalResult checkLaunchExpressionSize(Value value, Operation *user);

inline size_t termsOf(const runtime::Expression &tree) {
  return 1 + llvm::sum_of(llvm::map_range(tree.operands, termsOf));
}

inline bool isKnownAtLaunch(Value value) {
  Value culprit;
  return launchExpression(value, culprit).has_value();
}

} // namespace mlir::tile
