#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

/// Whether a loop reads a product's operand after a write to other arguments, which keeps that
/// read from starting early.
bool hasOperandBehindWrite(func::FuncOp kernel);

/// Makes the kernel right only for launches in which those operands lie apart from all that it
/// writes, and marks them `llvm.noalias`. Fails if the launcher can tell that of none.
LogicalResult assumeOperandsApart(func::FuncOp kernel);

} // namespace mlir::tile
