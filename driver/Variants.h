// Keeps a variant's troubles from its kernel: a variant says nothing, and one that fails is left
// out.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/Pass/PassInstrumentation.h"

#include <map>

namespace mlir::tile {

/// A variant that has failed to compile.
struct UnbuiltVariant {
  Location loc;
  std::string error;
};
/// By their names.
using UnbuiltVariants = std::map<std::string, UnbuiltVariant>;

/// Holds back what passes say about variants, and adds those on which a pass fails to `unbuilt`.
std::unique_ptr<PassInstrumentation> watchVariants(UnbuiltVariants &unbuilt);

/// Takes these out of `module`, and keeps `add-variants` from making them again.
void abandonVariants(ModuleOp module, const UnbuiltVariants &unbuilt);

} // namespace mlir::tile
