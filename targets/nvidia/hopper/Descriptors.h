// The 64-bit descriptors by which the tensor cores find an operand in a swizzled buffer.
#pragma once

#include "targets/nvidia/common/Rules.h"

namespace mlir::tile::nvidia {

/// A buffer as the chip sees it: as its own operand on `side`, which a swapped instruction
/// `transposes`.
struct SharedOperand {
  SharedOperand(BufferType buffer, Side side, bool transposes);

  /// What a descriptor adds to start at `index`.
  uint32_t distanceTo(Bits index) const { return offsets(index) * elementBytes >> 4; }

  TileShape shape;
  LinearMap offsets;
  unsigned elementBytes;
  bool runsDownRows; ///< Whether k does, in memory.
  uint64_t fields;   ///< All of a descriptor but its address.
};

class Descriptors {
public:
  /// For the part of `buffer` that starts `skipped` elements on.
  Descriptors(Distributor &d, Value buffer, SharedOperand operand, Value skipped);

  /// For what starts at `index` in that part.
  Value at(Bits index) const;

  const SharedOperand operand;

private:
  ArithBuilder &b;
  Value low;
};

/// Reports a buffer, among the first two operands of `product`, that `instruction` cannot read.
LogicalResult checkReadable(Operation *product, const MatrixInstruction &instruction);

} // namespace mlir::tile::nvidia
