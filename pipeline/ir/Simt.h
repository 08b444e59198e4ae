// The simt dialect: see SimtOps.td.
#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"

#include "pipeline/ir/SimtDialect.h.inc"

#define GET_OP_CLASSES
#include "pipeline/ir/SimtOps.h.inc"

namespace mlir::simt {

constexpr unsigned globalSpace = 1, sharedSpace = 3, constantSpace = 4, privateSpace = 5;

/// On an exchange that updates an element narrower than its word, and only passes the rest through.
constexpr StringLiteral partOfWord = "tile.part_of_word";

/// On an addition of f32 that makes an atomic update, and must keep subnormals on any device.
constexpr StringLiteral keepsSubnormals = "tile.keeps_subnormals";

inline unsigned spaceOf(Value pointer) {
  return cast<LLVM::LLVMPointerType>(pointer.getType()).getAddressSpace();
}
inline bool isGlobal(Value pointer) { return spaceOf(pointer) == globalSpace; }
inline bool isShared(Value pointer) { return spaceOf(pointer) == sharedSpace; }

inline bool writesGlobalMemory(Operation *op) {
  return isa<StoreOp, AtomicOp, CompareExchangeOp>(op) && isGlobal(op->getOperand(0));
}
inline bool loadsGlobalMemory(Operation *op) {
  return isa<LoadOp>(op) && isGlobal(op->getOperand(0));
}

/// That of a load, a store or a copy. Null if it has none.
inline Value maskOf(Operation *access) {
  return llvm::TypeSwitch<Operation *, Value>(access)
      .Case<LoadOp, StoreOp, CopyOp>([](auto op) { return op.getMask(); })
      .Default(Value());
}

} // namespace mlir::simt
