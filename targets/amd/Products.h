// MFMA and WMMA.
#pragma once

#include "pipeline/ir/Builder.h"
#include "pipeline/layout/MatrixLayout.h"

namespace mlir::tile::amd {

/// Issues a row of the chip's table on the elements of three fragments, and gives the result's.
SmallVector<Value> issueMatrix(ArithBuilder &b, const MatrixInstruction &instruction,
                               ValueRange lhs, ValueRange rhs, ValueRange acc);

} // namespace mlir::tile::amd
