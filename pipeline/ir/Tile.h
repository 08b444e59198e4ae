// The tile dialect: see TileBase.td and TileOps.td.
#pragma once

#include "pipeline/ir/Interfaces.h"
#include "pipeline/layout/MatrixLayout.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tile {
class Target;
LogicalResult verifyAccess(Operation *op);
} // namespace mlir::tile

#include "pipeline/ir/TileDialect.h.inc"
#include "pipeline/ir/TileEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "pipeline/ir/TileAttrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "pipeline/ir/TileTypes.h.inc"

#include "pipeline/ir/TileInterfaces.h.inc"
#define GET_OP_CLASSES
#include "pipeline/ir/TileOps.h.inc"

namespace mlir::tile {

inline bool isTile(Value value) { return isa<VectorType>(value.getType()); }
inline TileShape shapeOf(Value tile) { return cast<VectorType>(tile.getType()).getShape(); }
inline bool hasManyElements(Value value) { return isTile(value) && shapeOf(value).elements() > 1; }

/// Whether `value` is a constant zero, of either sign if it is a float, or a tile of those.
bool isZero(Value value);

/// Whether memory, and an argument, can hold a scalar of `type`.
bool isStorable(Type type);
/// The bits of a scalar of `type`, or of an element of it. An index has 64.
unsigned bitWidthOf(Type type);
/// The bytes that a scalar of `type`, or an element of it, takes in memory.
unsigned storageBytes(Type type);
/// The bytes of a tile whose every dimension is padded to a power of two.
inline int64_t paddedBytes(Value tile) {
  return int64_t{storageBytes(tile.getType())} << shapeOf(tile).indexBits();
}

/// The type of a tile, or of the one that a buffer holds.
inline VectorType tileTypeOf(Value value) {
  auto buffer = dyn_cast<BufferType>(value.getType());
  return buffer ? buffer.getTile() : cast<VectorType>(value.getType());
}

/// Where the memory of a kernel's argument, of a `tile.memory` or of a vendor's op lies.
inline Space spaceOf(Value argument) {
  auto own = argument.getDefiningOp<MemoryOp>();
  return own ? own.getSpace() : isa<BlockArgument>(argument) ? Space::Global : Space::Foreign;
}

inline bool isProduct(Operation *op) { return isa_and_present<ProductOpInterface>(op); }

/// The view that a normalized access goes through.
inline ViewOp viewOf(AccessOpInterface access) {
  return access.getMemref().getDefiningOp<ViewOp>();
}

} // namespace mlir::tile
