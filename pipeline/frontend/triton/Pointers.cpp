// Arithmetic on pointers.
#include "pipeline/frontend/triton/Rules.h"

#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile::tt {

static unsigned pointeeBytesOf(Type pointers) {
  return storageBytes(getElementTypeOrSelf(valueTypeOf(pointers)));
}

/// The scalar that all of a tile's elements are, or null.
static Value commonElementOf(ArithBuilder &b, Value tile) {
  while (isa_and_present<vector::BroadcastOp, vector::ShapeCastOp>(tile.getDefiningOp()))
    tile = tile.getDefiningOp()->getOperand(0);
  if (APInt constant; isTile(tile) && matchPattern(tile, m_ConstantInt(&constant)))
    return b.constant(getElementTypeOrSelf(tile), constant.getSExtValue());
  return isTile(tile) ? Value() : tile;
}

/// Each offset is widened by itself, so only its own arithmetic wraps.
static Values addPointer(AddPointerOp op, Importer &b) {
  Values parts = b.partsOf(op.getPointers());
  Value common = commonElementOf(b, b[op.getOffsets()]);
  Value &moved = common ? parts.front() : parts.back();
  moved = b.add(moved, b.convert(common ? common : b[op.getOffsets()], b.getIndexType()));
  return parts;
}

/// Each pointer's whole offset.
static Value offsetsOf(ArithBuilder &b, ValueRange parts) {
  return parts.size() == 1 ? parts[0]
                           : b.add(parts[1], b.broadcast(parts[0], sizesOf(parts[1].getType())));
}

static Values pointersAt(ArithBuilder &b, Value offsets) {
  return isTile(offsets) ? Values{b.index(0), offsets} : Values{offsets};
}

static Value rootAddressLike(Importer &b, Value offsets, bool mayBeWritten) {
  Value address = AddressOfOp::create(b, b.root(), mayBeWritten);
  return isTile(offsets) ? b.broadcast(address, sizesOf(offsets.getType())) : address;
}

static Values toAddress(ToAddressOp op, Importer &b) {
  Value bytes =
      b.mul(offsetsOf(b, b.partsOf(op.getSource())), pointeeBytesOf(op.getSource().getType()));
  return {
      b.convert(b.add(bytes, rootAddressLike(b, bytes, /*mayBeWritten=*/true)), b.getI64Type())};
}

static Values toPointer(ToPointerOp op, Importer &b) {
  Value addresses = b.convert(b[op.getSource()], b.getIndexType());
  Value bytes = b.sub(addresses, rootAddressLike(b, addresses, /*mayBeWritten=*/false));
  return pointersAt(b, b.shiftRight(bytes, llvm::Log2_32(pointeeBytesOf(op.getType()))));
}

static Values bitcast(BitcastOp op, Importer &b) {
  if (!pointsToMemory(op.getType()))
    return {b.bitcast(b[op.getSource()], getElementTypeOrSelf(op.getType()))};
  unsigned from = pointeeBytesOf(op.getSource().getType()), to = pointeeBytesOf(op.getType());
  ValueRange parts = b.partsOf(op.getSource());
  if (from < to)
    return pointersAt(b, b.shiftRight(offsetsOf(b, parts), llvm::Log2_32(to / from)));
  return llvm::map_to_vector(parts, [&](Value part) { return b.mul(part, from / to); });
}

static Values select(arith::SelectOp op, Importer &b) {
  Value condition = b[op.getCondition()];
  ValueRange chosen = b.partsOf(op.getTrueValue()), others = b.partsOf(op.getFalseValue());
  if (isTile(condition) && pointsToMemory(op.getType()))
    return pointersAt(b, b.select(condition, offsetsOf(b, chosen), offsetsOf(b, others)));
  return llvm::map_to_vector(llvm::zip_equal(chosen, others), [&](auto both) -> Value {
    return arith::SelectOp::create(b, condition, std::get<0>(both), std::get<1>(both));
  });
}

/// It stands for a value on a path that does not use it.
static Values poison(ub::PoisonOp op, Importer &b) {
  return llvm::map_to_vector(b.partTypesOf(op.getType()),
                             [&](Type part) -> Value { return ub::PoisonOp::create(b, part); });
}

void addPointerRules(Rules &rules) {
  rules.add(addPointer, toAddress, toPointer, bitcast, select, poison);
}

} // namespace mlir::tile::tt
