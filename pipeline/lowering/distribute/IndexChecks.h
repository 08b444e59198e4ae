#pragma once

#include "pipeline/lowering/distribute/Distributor.h"

namespace mlir::tile {

/// Asserts that every element that the access touches is within its memref's sizes.
void checkIndices(AccessOpInterface access, Distributor &d);

void distributeOp(CheckIndicesOp op, Distributor &d);
void distributeOp(ExpectOp op, Distributor &d);

} // namespace mlir::tile
