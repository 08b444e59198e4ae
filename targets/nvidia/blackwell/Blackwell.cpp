#include "targets/nvidia/blackwell/Blackwell.h"

#include "pipeline/ir/Annotations.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "targets/nvidia/blackwell/BlackwellDialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "targets/nvidia/blackwell/BlackwellTypes.cpp.inc"
#define GET_OP_CLASSES
#include "targets/nvidia/blackwell/BlackwellOps.cpp.inc"

namespace mlir::blackwell {

using tile::SharedUse;

void BlackwellDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "targets/nvidia/blackwell/BlackwellTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "targets/nvidia/blackwell/BlackwellOps.cpp.inc"
      >();
}

LogicalResult CellsType::verify(function_ref<InFlightDiagnostic()> emitError, VectorType tile,
                                unsigned rows, bool transposed, unsigned slots) {
  if (tile.getRank() != 2 || !llvm::is_contained({32U, 64U, 128U}, rows) || !slots ||
      tile.getDimSize(transposed) % rows || tile::storageBytes(tile) > (rows == 32 ? 1 : 4))
    return emitError() << "cells hold matrices of up to 32 bits in 64 or 128 rows at a time, or of "
                          "bytes in 32";
  return success();
}

CellLayout CellsType::getLayout() const {
  return {getTile().getShape(), tile::storageBytes(getTile()), getRows(), getTransposed()};
}

/// The barrier at which its warps retire, and then its address.
std::optional<tile::Footprint> MemoryOp::getFootprint() {
  return tile::Footprint{2 * tile::mbarrierBytes, tile::mbarrierBytes};
}

static SmallVector<SharedUse> readsByMatrixUnit(Operation *op, SharedUse::Span span) {
  SmallVector<SharedUse> uses;
  for (Value operand : op->getOperands())
    if (isa<tile::BufferType>(operand.getType()))
      uses.push_back({operand, SharedUse::Read, SharedUse::MatrixUnit, span});
  return uses;
}

SmallVector<SharedUse> MmaOp::getSharedUses() { return readsByMatrixUnit(*this, SharedUse::Whole); }
SmallVector<SharedUse> WaitOp::getSharedUses() { return readsByMatrixUnit(*this, SharedUse::Ends); }

MemoryOp memoryOf(Operation *op) {
  auto all = tile::kernelOf(op).getOps<MemoryOp>();
  return all.empty() ? nullptr : *all.begin();
}

} // namespace mlir::blackwell
