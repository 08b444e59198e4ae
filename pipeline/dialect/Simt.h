// The simt dialect: see SimtOps.td.
#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include "pipeline/dialect/SimtDialect.h.inc"

#define GET_OP_CLASSES
#include "pipeline/dialect/SimtOps.h.inc"

namespace mlir::simt {

constexpr unsigned globalSpace = 1;
constexpr unsigned sharedSpace = 3;

inline bool isShared(Value pointer) {
  return cast<LLVM::LLVMPointerType>(pointer.getType()).getAddressSpace() == sharedSpace;
}

} // namespace mlir::simt
