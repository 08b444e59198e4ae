// The rule for tile.atomic. What a chip has no instruction for is a loop that retries an exchange.
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Simt.h"
#include "pipeline/lowering/distribute/Addressing.h"
#include "pipeline/transforms/math/NarrowFloats.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::tile {

using Kind = arith::AtomicRMWKind;

static bool hasInstruction(Kind kind, Type type, Value address, const Chip &chip) {
  using enum arith::AtomicRMWKind;
  if (storageBytes(type) < 4)
    return kind == addf && simt::spaceOf(address) == simt::globalSpace &&
           (type.isF16() ? chip.hasHalfAtomics : type.isBF16() && chip.hasWideAtomics);
  if (kind == addf)
    return chip.floatAtomics != FloatAtomics::None;
  return !isa<FloatType>(type) && kind != muli;
}

static Value update(ArithBuilder &b, Kind kind, Value old, Value value) {
  if (kind == Kind::assign)
    return value;
  Type type = old.getType();
  if (isa<FloatType>(type) && storageBytes(type) < 4) {
    Value wide = widen(b, old);
    return narrow(b, update(b, kind, wide, widen(b, value)), type);
  }
  Operation *made = arith::getReductionOp(kind, b, b.getLoc(), old, value).getDefiningOp();
  if (kind == Kind::addf && type.isF32() && !mayFlushSubnormals(made))
    made->setAttr(simt::keepsSubnormals, b.getUnitAttr());
  return made->getResult(0);
}

/// An element narrower than a word is exchanged with the rest of its word.
static Value exchangeUntilDone(ArithBuilder &b, Value address, Type type,
                               function_ref<Value(Value)> updated) {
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

  // The first exchange puts zero in place of zero, and so only reads.
  Value zero = b.constant(wordType, 0);
  auto loop = scf::WhileOp::create(b, TypeRange{wordType, wordType}, ValueRange{zero, zero},
                                   nullptr, nullptr);
  b.setInsertionPointToStart(loop.getBeforeBody());
  Value expected = loop.getBeforeArguments()[0], offered = loop.getBeforeArguments()[1];
  auto found = simt::CompareExchangeOp::create(b, address, expected, offered);
  if (bytes < 4)
    found->setAttr(simt::partOfWord, b.getUnitAttr());
  Value old = elementOf(found);
  Value wanted = b.bitXor(found, b.bitXor(placed(updated(old)), placed(old)));
  // An update that changes nothing, as most of a maximum's do, need not win an exchange.
  Value isUnwritten = b.bitOr(b.ne(found, expected), b.ne(wanted, offered));
  scf::ConditionOp::create(b, b.both(isUnwritten, b.ne(wanted, found)),
                           ValueRange{found.getResult(), wanted});
  b.setInsertionPointToStart(loop.getAfterBody());
  scf::YieldOp::create(b, loop.getAfterArguments());
  b.setInsertionPointAfter(loop);
  return elementOf(loop.getResult(0));
}

static Value exchangeUntilDone(ArithBuilder &b, Kind kind, Value address, Value value) {
  return exchangeUntilDone(b, address, value.getType(),
                           [&](Value old) { return update(b, kind, old, value); });
}

static Value exchangeIfEqual(ArithBuilder &b, Value address, Value expected, Value value) {
  Type type = value.getType();
  auto bits = [&](Value x) { return isa<FloatType>(type) ? b.bitsOf(x) : x; };
  if (storageBytes(type) < 4)
    return exchangeUntilDone(b, address, type, [&](Value old) {
      return b.select(b.eq(bits(old), bits(expected)), value, old);
    });
  return b.bitcast(simt::CompareExchangeOp::create(b, address, bits(expected), bits(value)), type);
}

namespace {
/// One thread's update of one element.
struct Update {
  Value guard, address, value, expected = {};
};
} // namespace

/// Makes an update where its guard holds, and gives what the element held there.
static Value updateIfGuarded(ArithBuilder &b, Kind kind, const Update &one, const Chip &chip) {
  Type type = one.value.getType();
  auto make = [&]() -> Value {
    if (one.expected)
      return exchangeIfEqual(b, one.address, one.expected, one.value);
    return hasInstruction(kind, type, one.address, chip)
               ? simt::AtomicOp::create(b, kind, one.address, one.value)
               : exchangeUntilDone(b, kind, one.address, one.value);
  };
  return b.branch(one.guard, type, make, [&] { return one.value; });
}

/// Adds an f32 by exchanges. Zeros are common, and adding one changes nothing but -0, which becomes
/// that zero. So that takes a single exchange, for whose result the thread need not wait.
static Value addByExchanges(ArithBuilder &b, Value address, Value term) {
  auto addZero = [&] {
    Value minusZero = b.i32(std::numeric_limits<int32_t>::min());
    return b.bitcast(
        simt::CompareExchangeOp::create(b, address, minusZero, b.bitcast(term, b.getI32Type())),
        b.getF32Type());
  };
  return b.branch(b.eq(term, 0), term.getType(), addZero,
                  [&] { return exchangeUntilDone(b, Kind::addf, address, term); });
}

/// Whether flushing subnormals could change the sum that this term goes into.
static Value isTiny(ArithBuilder &b, Value term) {
  // Beside a term this large, any subnormal is under a quarter of a unit in the last place, so
  // rounding drops it too. And what cancels such a term leaves a multiple of 2^-125.
  constexpr double leastSafeTerm = 0x1p-101;
  return b.lt(math::AbsFOp::create(b, term), leastSafeTerm);
}

/// Adds f32 on a chip whose instruction flushes subnormals, and gives what the elements held. The
/// instruction takes the terms for which that cannot matter. One loop then exchanges for the rest.
static SmallVector<Value> addKeepingSubnormals(ArithBuilder &b, ArrayRef<Update> updates,
                                               const Chip &chip) {
  Value left = b.i32(0); // A bit for each update that is still to be made.
  SmallVector<Value> olds;
  for (auto [number, one] : llvm::enumerate(updates)) {
    Value waits = b.both(one.guard, isTiny(b, one.value));
    left = b.bitOr(left, b.select(waits, b.i32(1 << number), 0));
    olds.push_back(
        updateIfGuarded(b, Kind::addf, {b.bitXor(one.guard, waits), one.address, one.value}, chip));
  }

  olds.push_back(left);
  auto loop = scf::WhileOp::create(b, ValueRange(olds).getTypes(), olds, nullptr, nullptr);
  b.setInsertionPointToStart(loop.getBeforeBody());
  scf::ConditionOp::create(b, b.ne(loop.getBeforeArguments().back(), 0), loop.getBeforeArguments());
  b.setInsertionPointToStart(loop.getAfterBody());
  SmallVector<Value> carried(loop.getAfterArguments());
  Value lowest = b.bitAnd(carried.back(), b.sub(0, carried.back()));
  auto isNext = [&](size_t number) { return b.eq(lowest, 1 << number); };
  Update next = updates[0];
  for (size_t number = 1; number < updates.size(); ++number) {
    next.address = b.select(isNext(number), updates[number].address, next.address);
    next.value = b.select(isNext(number), updates[number].value, next.value);
  }
  Value old = addByExchanges(b, next.address, next.value);
  for (size_t number = 0; number < updates.size(); ++number)
    carried[number] = b.select(isNext(number), old, carried[number]);
  carried.back() = b.bitXor(carried.back(), lowest);
  scf::YieldOp::create(b, carried);
  b.setInsertionPointAfter(loop);
  return loop.getResults().drop_back();
}

/// Adds whole runs, if all their elements exist and flushing cannot matter. Leaves the builder in
/// the other branch.
static void addRunsOrElse(Distributor &d, ArrayRef<Update> updates, size_t run, bool wouldFlush) {
  ArithBuilder &b = d.b;
  Value canAdd;
  for (const Update &one : updates)
    canAdd =
        b.both(b.both(canAdd, one.guard), wouldFlush ? b.bitXor(isTiny(b, one.value), 1) : Value());
  auto branch = scf::IfOp::create(b, canAdd, /*withElseRegion=*/true);
  b.setInsertionPoint(branch.thenYield());
  for (; !updates.empty(); updates = updates.drop_front(run))
    d.target.addWide(b, updates[0].address,
                     llvm::map_to_vector(updates.take_front(run), std::mem_fn(&Update::value)));
  b.setInsertionPoint(branch.elseYield());
}

/// The threads that make the atomic fence for all, and a barrier joins the others' accesses to
/// theirs.
void distributeOp(FenceOp op, Distributor &d) {
  auto fence = [&] { simt::FenceOp::create(d.b, op.getAcquires()); };
  if (!op.getAcquires())
    d.barrier();
  op.getForScalar() ? d.inFirstThread(fence) : fence();
  if (op.getAcquires())
    d.barrier();
}

void distributeOp(AtomicOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  const Chip &chip = d.target.chip;
  Registers &old = d[op];
  GlobalAddressing addressing(d, op, old.layout);
  Value owner = d.isOwner(old.layout);
  auto updateOf = [&](Bits index) {
    Value guard = b.both(owner, addressing.guard(index));
    return Update{guard ? guard : b.boolean(true), addressing.address(index),
                  d[op.getValue()].at(index),
                  op.getExpected() ? d[op.getExpected()].at(index) : Value()};
  };
  bool wouldFlush = chip.floatAtomics == FloatAtomics::FlushF32 && op.getKind() == Kind::addf &&
                    getElementTypeOrSelf(op.getValue()).isF32() && !mayFlushSubnormals(op) &&
                    spaceOf(viewOf(op).getArgument()) == Space::Global;
  auto oneByOne = [&](ArrayRef<Update> updates) {
    return wouldFlush ? addKeepingSubnormals(b, updates, chip)
                      : SmallVector<Value>(llvm::map_range(updates, [&](const Update &one) {
                          return updateIfGuarded(b, op.getKind(), one, chip);
                        }));
  };
  // A group's addresses stay in registers until its loop, and each loop takes time to compile.
  size_t groupSize = wouldFlush ? 8 : 1, run = size_t{1} << addressing.run.inputBits();
  SmallVector<Bits> indices;
  for (Bits first : old.layout.registers(addressing.run.reach()))
    for (Bits number = 0; number < run; ++number)
      indices.push_back(first ^ addressing.run(number));
  for (ArrayRef<Bits> rest = indices, group; !rest.empty(); rest = rest.drop_front(group.size())) {
    group = rest.take_front(std::max(groupSize, run));
    auto exists = [&](Bits index) { return old.layout.shape().contains(index); };
    SmallVector<Bits> present = llvm::filter_to_vector(group, exists);
    SmallVector<Update> updates = llvm::map_to_vector(present, updateOf);
    OpBuilder::InsertionGuard restore(b);
    if (run > 1 && present.size() == group.size())
      addRunsOrElse(d, updates, run, wouldFlush);
    for (auto [index, value] : llvm::zip(present, oneByOne(updates)))
      old.set(index, value);
  }
}

} // namespace mlir::tile
