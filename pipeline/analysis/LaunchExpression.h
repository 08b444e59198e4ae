// Turns scalar code into the expression trees that a launcher evaluates.
#pragma once

#include "pipeline/ir/Target.h"

namespace mlir::tile {

/// The name by which a launcher knows a kernel's argument.
std::string argumentName(Value argument);

/// The tree that computes `value`. If there is none, `culprit` gets the value that the launcher
/// cannot compute.
std::optional<runtime::Expression> launchExpression(Value value, Value &culprit);

/// Reports at `user` if the tree of `value` would be too large.
LogicalResult checkLaunchExpressionSize(Value value, Operation *user);

inline bool isKnownAtLaunch(Value value) {
  Value culprit;
  return launchExpression(value, culprit).has_value();
}

} // namespace mlir::tile
