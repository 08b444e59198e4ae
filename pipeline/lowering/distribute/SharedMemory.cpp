// The rules for shared buffers.
#include "pipeline/ir/Simt.h"
#include "pipeline/ir/Words.h"
#include "pipeline/lowering/distribute/Addressing.h"

namespace mlir::tile {

void distributeOp(SlotOp op, Distributor &d) {
  unsigned slots = op.getRing().getType().getSlots();
  Value skipped = d.b.mul(rotated(d.b, op.getSlot(), op.getAhead() % slots, slots),
                          op.getType().getSlotBytes());
  d.setHandle(op, d.b.add(d.handleOf(op.getRing()), skipped));
}

void distributeOp(StoreSharedOp op, Distributor &d) {
  SharedTransfer{d.bufferOf(op.getBuffer()), op.getBuffer().getType().getOffsets()}.store(
      d, d[op.getValue()]);
}

void distributeOp(PartOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  BufferType whole = op.getSource().getType();
  TileShape shape = whole.getTile().getShape();
  Value start = b.i32(0);
  for (auto [dim, coordinate] : llvm::enumerate(op.getStart()))
    start = b.bitOr(start, b.shiftLeft(coordinate, shape.shift(dim)));
  SmallVector<Bits> offsets(whole.getOffsets().getImages());
  Bits inPart = TileShape(op.getType().getTile().getShape()).mapTo(shape).reach();
  for (auto [bit, offset] : llvm::enumerate(offsets))
    offset = inPart >> bit & 1 ? 0 : offset * storageBytes(whole.getTile());
  d.setHandle(
      op, movedInBuffer(b, whole, d.handleOf(op.getSource()), b.apply(LinearMap(offsets), start)));
}

void distributeOp(LoadSharedOp op, Distributor &d) {
  SharedTransfer{d.bufferOf(op.getBuffer()), op.getBuffer().getType().getOffsets()}.load(d, d[op]);
}

void distributeOp(GatherSharedOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  BufferType buffer = op.getBuffer().getType();
  Type element = op.getType().getElementType();
  unsigned bytes = storageBytes(element);
  TileShape shape = buffer.getTile().getShape();
  DenseMap<Value, Value> gathered;
  for (Bits index : d.layoutOf(op).registers()) {
    Value place = d[op.getPlaces()].at(index);
    Value &result = gathered[place];
    if (!result) {
      // A place that is out of range reads the first element.
      Value exists = b.ltUnsigned(place, shape.allBits() + 1);
      for (unsigned dim = 0; dim < shape.rank(); ++dim)
        if (!llvm::isPowerOf2_64(shape.size(dim)))
          exists = b.both(exists, b.lt(b.apply(shape.coordinateMap(dim), place), shape.size(dim)));
      Value offset = b.mul(b.apply(buffer.getOffsets(), b.select(exists, place, 0)), bytes);
      Value address = d.sharedAddress(movedInBuffer(b, buffer, d.handleOf(op.getBuffer()), offset));
      auto words = simt::LoadOp::create(b, wordTypes(element, 1), address, Value(), ValueRange());
      result = fromWords(b, words.getWords(), element)[0];
    }
    d[op].set(index, result);
  }
}

} // namespace mlir::tile
