// MFMA and WMMA.
#pragma once

#include "pipeline/ir/Builder.h"
#include "pipeline/layout/MatrixLayout.h"
#include "targets/amd/Chips.h"

namespace mlir::tile::amd {

/// Issues one of the chip's instructions on the elements of three fragments, and gives the
/// result's.
SmallVector<Value> issueMatrix(ArithBuilder &b, const Row &row,
                               const MatrixInstruction &instruction, const Fragments &fragments);

/// Replaces each simt.pack of f4 with arithmetic on words, which is none if they were read as one.
void packNibbles(ModuleOp module);

} // namespace mlir::tile::amd
