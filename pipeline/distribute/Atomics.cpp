// The rule for tile.atomic. What a chip has no instruction for is a loop that retries an exchange.
#include "pipeline/dialect/Simt.h"
#include "pipeline/distribute/Addressing.h"
#include "pipeline/math/NarrowFloats.h"

namespace mlir::tile {

using Kind = arith::AtomicRMWKind;

static bool hasInstruction(Kind kind, Type type, const Chip &chip) {
  using enum arith::AtomicRMWKind;
  if (storageBytes(type) < 4)
    return false;
  if (kind == addf)
    return chip.hasAtomicFloatAdd;
  return !isa<FloatType>(type) && kind != muli;
}

static Value update(ArithBuilder &b, Kind kind, Value old, Value value) {
  if (kind == Kind::assign)
    return value;
  Type type = old.getType();
  if (!isa<FloatType>(type) || storageBytes(type) >= 4)
    return arith::getReductionOp(kind, b, b.getLoc(), old, value);
  Value wide = widen(b, old);
  return narrow(b, update(b, kind, wide, widen(b, value)), type);
}

/// An element narrower than a word is exchanged with the rest of its word.
static Value exchangeUntilDone(ArithBuilder &b, Kind kind, Value address, Value value) {
  Type type = value.getType();
  unsigned bytes = storageBytes(type);
  Type bitsType = b.getIntegerType(8 * bytes), wordType = b.getIntegerType(8 * std::max(4U, bytes));
  Value shift = b.constant(wordType, 0);
  if (bytes < 4) {
    Value within = b.bitAnd(simt::LowBitsOp::create(b, address), 3);
    shift = b.mul(within, 8);
    address = movedBy(b, address, b.sub(0, b.convert(within, b.getIndexType())));
  }
  auto elementOf = [&](Value word) {
    Value bits = b.convert(b.shiftRightUnsigned(word, shift), bitsType);
    return isa<FloatType>(type) ? b.bitcast(bits, type) : b.convert(bits, type);
  };
  auto placed = [&](Value x) {
    return b.shiftLeft(
        b.convertUnsigned(isa<FloatType>(type) ? b.bitcast(x, bitsType) : x, wordType), shift);
  };

  // The first exchange only reads, unless it happens to guess right.
  Value guess = b.constant(wordType, 0);
  auto loop = scf::WhileOp::create(b, wordType, guess, nullptr, nullptr);
  b.setInsertionPointToStart(loop.getBeforeBody());
  Value expected = loop.getBeforeArguments()[0], old = elementOf(expected);
  Value changed = b.bitXor(placed(update(b, kind, old, value)), placed(old));
  Value found = simt::CompareExchangeOp::create(b, address, expected, b.bitXor(expected, changed));
  scf::ConditionOp::create(b, b.ne(found, expected), found);
  b.setInsertionPointToStart(loop.getAfterBody());
  scf::YieldOp::create(b, loop.getAfterArguments());
  b.setInsertionPointAfter(loop);
  return elementOf(loop.getResult(0));
}

void distributeOp(AtomicOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  Registers &old = d[op];
  GlobalAddressing addressing(d, op, old.layout);
  Value owner = d.isOwner(old.layout);
  for (Bits index : old.layout.registers()) {
    Value guard = b.both(owner, addressing.guard(index)), address = addressing.address(index);
    Value value = d[op.getValue()].at(index);
    auto branch = scf::IfOp::create(b, value.getType(), guard ? guard : b.boolean(true),
                                    /*withElseRegion=*/true);
    b.setInsertionPointToStart(branch.thenBlock());
    scf::YieldOp::create(b, hasInstruction(op.getKind(), value.getType(), d.target.chip)
                                ? simt::AtomicOp::create(b, op.getKind(), address, value)
                                : exchangeUntilDone(b, op.getKind(), address, value));
    b.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(b, value);
    b.setInsertionPointAfter(branch);
    old.set(index, branch.getResult(0));
  }
}

} // namespace mlir::tile
