// A wave has no groups of copies. It counts its accesses to global memory, which finish in order,
// and can wait until at most so many are left.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::tile::amd {

/// On a load to LDS whose waits these functions answer for.
constexpr StringLiteral countedCopy = "counted";

/// Replaces the kernel's simt.commit and simt.await with such waits.
void countCopies(func::FuncOp kernel);

/// Keeps LLVM from adding waits of its own for those copies. It would wait for all that are in
/// flight, at each barrier and before each access to LDS.
void hideCopies(LLVM::LLVMFuncOp kernel);

} // namespace mlir::tile::amd
