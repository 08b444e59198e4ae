// The rules for shared buffers.
#include "pipeline/dialect/Simt.h"
#include "pipeline/distribute/Addressing.h"
#include "pipeline/distribute/Words.h"

namespace mlir::tile {

void distributeOp(SlotOp op, Distributor &d) {
  Value skipped = d.b.mul(op.getSlot(), op.getType().getSlotBytes());
  d.setHandle(op, d.b.add(d.handleOf(op.getRing()), skipped));
}

void distributeOp(StoreSharedOp op, Distributor &d) {
  SharedTransfer{op.getBuffer(), op.getBuffer().getType().getOffsets()}.store(d, d[op.getValue()]);
}

void distributeOp(LoadSharedOp op, Distributor &d) {
  BufferType buffer = op.getBuffer().getType();
  TileShape whole = buffer.getTile().getShape(), part = shapeOf(op);
  LinearMap within = part.mapTo(whole), offsets = buffer.getOffsets();
  SharedTransfer{op.getBuffer(), within.then(offsets)}.load(
      d, d[op], [&](SharedAddressing &addressing) {
        Value start = d.b.i32(0);
        Bits possible = 0;
        for (auto [dim, index] : llvm::enumerate(op.getIndices()))
          if (!matchPattern(index, m_Zero())) {
            start = d.b.bitOr(start, d.b.shiftLeft(index, whole.shift(dim)));
            possible |= whole.mask(dim) & ~within.reach();
          }
        addressing.advance(offsets, start, possible);
      });
}

void distributeOp(GatherSharedOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  BufferType buffer = op.getBuffer().getType();
  Type element = op.getType().getElementType();
  unsigned bytes = storageBytes(element);
  DenseMap<Value, Value> gathered;
  for (Bits index : d.layoutOf(op).registers()) {
    Value place = d[op.getPlaces()].at(index);
    Value &result = gathered[place];
    if (!result) {
      // A place out of range reads the buffer's last bytes.
      Value offset =
          b.min(b.mul(b.apply(buffer.getOffsets(), place), bytes), buffer.getSlotBytes() - bytes);
      Value address = d.sharedAddress(b.add(d.handleOf(op.getBuffer()), offset));
      auto words = simt::LoadOp::create(b, wordTypes(element, 1), address, Value(), ValueRange());
      result = fromWords(b, words.getWords(), element)[0];
    }
    d[op].set(index, result);
  }
}

} // namespace mlir::tile
