// The blackwell dialect: see BlackwellOps.td.
#pragma once

#include "pipeline/ir/Tile.h"
#include "targets/nvidia/blackwell/CellLayout.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include "targets/nvidia/blackwell/BlackwellDialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "targets/nvidia/blackwell/BlackwellTypes.h.inc"
#define GET_OP_CLASSES
#include "targets/nvidia/blackwell/BlackwellOps.h.inc"

namespace mlir::blackwell {

/// The slots of a queue of products.
constexpr unsigned queueSlots = 4;

/// That of the kernel which is, or holds, `op`. Null if it has none.
MemoryOp memoryOf(Operation *op);

/// Whether that kernel's blocks share their products in pairs.
inline bool isPaired(Operation *op) {
  MemoryOp memory = memoryOf(op);
  return memory && memory.getPaired();
}

} // namespace mlir::blackwell
