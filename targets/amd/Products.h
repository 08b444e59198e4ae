// MFMA and WMMA.
#pragma once

#include "pipeline/ir/Builder.h"
#include "pipeline/layout/MatrixLayout.h"
#include "targets/amd/Chips.h"

namespace mlir::tile::amd {

/// Issues one of the chip's instructions on the elements of three fragments, and gives the
/// result's.
SmallVector<Value> issueMatrix(ArithBuilder &b, const Row &row,
                               const MatrixInstruction &instruction, ValueRange lhs, ValueRange rhs,
                               ValueRange acc);

} // namespace mlir::tile::amd
