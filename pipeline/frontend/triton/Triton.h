// Triton's dialect: see Triton.td.
#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "pipeline/frontend/triton/TritonDialect.h.inc"
#include "pipeline/frontend/triton/TritonEnums.h.inc"
#include "pipeline/frontend/triton/TritonGpuDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "pipeline/frontend/triton/TritonAttrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "pipeline/frontend/triton/TritonTypes.h.inc"

namespace mlir::tile::tt {

/// Whether `type` is a pointer, a tensor of them, a block pointer or a descriptor.
bool pointsToMemory(Type type);
/// Whether it is a block pointer.
bool isBlock(Type type);

// For a type that points to memory. Any other is given back, for a verifier to refuse.
/// What an access through it moves.
Type valueTypeOf(Type type);
Type maskTypeOf(Type type);
/// A pointer to one of those elements.
Type pointerTypeOf(Type type);

} // namespace mlir::tile::tt

#define GET_OP_CLASSES
#include "pipeline/frontend/triton/TritonOps.h.inc"
#define GET_OP_CLASSES
#include "pipeline/frontend/triton/TritonGpuOps.h.inc"
