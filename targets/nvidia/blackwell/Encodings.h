// The words that describe a product to tcgen05.mma, from the PTX ISA's "Matrix Descriptors".
#pragma once

#include "targets/nvidia/hopper/Descriptors.h"

namespace mlir::tile::nvidia {

/// A buffer's descriptors are those of wgmma, with a version.
inline SharedOperand operandOfTcgen05(BufferType buffer, Side side, bool transposes) {
  SharedOperand operand(buffer, side, transposes);
  operand.fields |= uint64_t{1} << 46;
  return operand;
}

/// What varies between the instructions of one row of the table.
struct InstructionForm {
  int64_t rows, columns;
  bool leftRunsDownRows, rightRunsDownRows;
  unsigned scaleByte = 0; ///< Where, in their cells, the scales of this step of k start.
};

inline uint32_t describeInstruction(const MatrixInstruction &instruction, InstructionForm form) {
  StringRef type = instruction.operandType;
  // Each kind of instruction numbers its own formats.
  uint32_t format =
      type == "tf32" ? 2
                     : instruction.isPacked || type == "bf16" || type == "f8E5M2" || type == "i8";
  uint32_t common = format << 7 | format << 10 | form.leftRunsDownRows << 15 |
                    form.rightRunsDownRows << 16 | form.columns / 8 << 17 | form.rows / 16 << 24;
  constexpr uint32_t powersOfTwo = 1 << 23;
  if (instruction.scaleStretch)
    return common | form.scaleByte << 4 | powersOfTwo | form.scaleByte << 29;
  return common | (instruction.accumulatorType == "f32" ? 1 : 2) << 4;
}

} // namespace mlir::tile::nvidia
