#include "targets/nvidia/hopper/Descriptors.h"

#include "pipeline/layout/SharedLayout.h"

namespace mlir::tile::nvidia {

SharedOperand::SharedOperand(BufferType buffer, Side side, bool transposes)
    : shape(buffer.getTile().getShape()), offsets(buffer.getOffsets()),
      elementBytes(storageBytes(buffer.getTile())),
      runsDownRows((buffer.getTransposed() != transposes) == (side == Side::Left)) {
  if (transposes) {
    shape = shape.transposed();
    offsets = shape.transposition().then(offsets);
  }
  // Offsets are in units of 16 bytes. The leading one is read only across a transposed operand's
  // panels.
  uint64_t swizzle = *buffer.getSwizzle(), mode = swizzle == 128 ? 1 : swizzle == 64 ? 2 : 3;
  uint64_t panelBytes = swizzle << TileShape(buffer.getStored().getShape()).bits(0),
           groupBytes = swizzle * swizzleRows;
  fields = (runsDownRows ? panelBytes >> 4 : 1) << 16 | groupBytes >> 4 << 32 | mode << 62;
}

Descriptors::Descriptors(Distributor &d, Value buffer, SharedOperand described, Value skipped)
    : operand(std::move(described)), b(d.b) {
  Value address = simt::LowBitsOp::create(
      b, d.sharedAddress(b.add(d.handleOf(buffer), b.mul(skipped, operand.elementBytes))));
  low = b.bitOr(b.shiftRightUnsigned(b.bitAnd(address, 0x3FFFF), 4), uint32_t(operand.fields));
  // The back ends compute what descriptors they can before a loop. Those of many products do not
  // fit in the uniform registers, and would spill. No back end moves a shuffle.
  if (hasManyProducts(*b.getInsertionBlock()) && !d.isOneThread())
    low = d.shuffle(low, b.i32(0), gpu::ShuffleMode::IDX);
}

Value Descriptors::at(Bits index) const {
  Value moved = b.add(low, operand.distanceTo(index));
  return simt::PackOp::create(b, b.getI64Type(),
                              ValueRange{moved, b.i32(int64_t(operand.fields >> 32))});
}

LogicalResult checkReadable(Operation *product, const MatrixInstruction &instruction) {
  for (Side side : {Side::Left, Side::Right}) {
    auto buffer = dyn_cast<BufferType>(product->getOperand(unsigned(side)).getType());
    if (buffer && (!buffer.getSwizzle().value_or(0) ||
                   (buffer.getTransposed() == (side == Side::Left) &&
                    !instruction.readsDownColumns(storageBytes(buffer.getTile())))))
      return product->emitError()
             << instruction.name.split('.').first << " cannot read " << buffer
             << ": it needs a swizzle, and k along the rows unless elements have "
             << (instruction.readsDownColumns(1) ? "8 or 16" : "16") << " bits";
  }
  return success();
}

} // namespace mlir::tile::nvidia
