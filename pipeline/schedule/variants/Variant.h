#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

/// Copies a kernel, to stand after `last`, or a variant, to stand before it and so be tried first.
/// Gives null for one that has failed to compile before.
func::FuncOp addVariant(func::FuncOp original, StringRef suffix, func::FuncOp last,
                        SymbolTable &symbols);

} // namespace mlir::tile
