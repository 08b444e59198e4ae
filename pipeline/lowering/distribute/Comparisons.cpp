#include "pipeline/lowering/distribute/Comparisons.h"

#include "pipeline/analysis/Integers.h"
#include "pipeline/lowering/distribute/Distributor.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::tile {

/// The weights of a tile, if they are small constants and no element is near its type's ends.
static std::optional<SmallVector<int64_t>> weightsOf(Value tile, IntegerAnalysis &integers) {
  constexpr int64_t mostWeight = 1 << 20;
  unsigned width = 8 * storageBytes(tile.getType());
  int64_t most = llvm::maxIntN(width) - (int64_t{1} << 28);
  std::optional<Polynomial> sum = width >= 32 ? integers.polynomial(tile) : std::nullopt;
  if (!sum || !integers.interval(tile).isWithin(-most, most))
    return std::nullopt;
  SmallVector<int64_t> weights;
  for (Bits bit : splitBits(shapeOf(tile).allBits())) {
    std::optional<int64_t> weight = sum->weight(bit).asConstant();
    if (!weight || *weight < -mostWeight || *weight > mostWeight)
      return std::nullopt;
    weights.push_back(*weight);
  }
  return weights;
}

Ramps::Ramps(Operation *kernel) {
  IntegerAnalysis integers;
  kernel->walk([&](arith::CmpIOp op) {
    if (isTile(op))
      for (Value tile : op.getOperands())
        if (auto found = weightsOf(tile, integers))
          weights[tile] = std::move(*found);
  });
}

/// Each of a thread's elements of a ramp, less the first.
static SmallVector<int64_t> risesOf(ArrayRef<int64_t> weights, ArrayRef<Bits> registers) {
  return llvm::map_to_vector(registers, [&](Bits index) {
    return llvm::sum_of(
        llvm::map_range(splitBits(index), [&](Bits bit) { return weights[llvm::Log2_32(bit)]; }));
  });
}

/// The signed predicate that says the same of its operands in the other order.
static arith::CmpIPredicate mirrored(arith::CmpIPredicate order) {
  using enum arith::CmpIPredicate;
  return order == slt ? sgt : order == sgt ? slt : order == sle ? sge : order == sge ? sle : order;
}

bool Ramps::distribute(arith::CmpIOp op, Distributor &d) const {
  // A bound takes some instructions to prepare, so many elements must share each.
  constexpr size_t leastSharing = 8;
  using enum arith::CmpIPredicate;
  if (llvm::is_contained({ult, ule, ugt, uge}, op.getPredicate()))
    return false;
  ArithBuilder &b = d.b;
  SmallVector<Bits> registers = d.layoutOf(op).registers();
  for (unsigned side : {0, 1}) {
    auto ramp = weights.find(op.getOperand(side));
    if (ramp == weights.end())
      continue;
    SmallVector<int64_t> rises = risesOf(ramp->second, registers);
    const Registers &bounds = d[op.getOperand(1 - side)];
    llvm::MapVector<Value, Value> rooms;
    llvm::MapVector<std::pair<int64_t, Value>, Value> tests;
    for (auto [index, rise] : llvm::zip(registers, rises))
      rooms.try_emplace(bounds.at(index)), tests.try_emplace({rise, bounds.at(index)});
    if (tests.size() < leastSharing * rooms.size())
      continue;

    // A bound that lies beyond all the elements compares as one that lies just beyond them.
    Value first = d[ramp->first].at(0);
    Value below = b.add(first, *llvm::min_element(rises) - 1),
          above = b.add(first, *llvm::max_element(rises) + 1);
    // All upper bounds take one form, in which two of them can be merged.
    arith::CmpIPredicate order = side ? mirrored(op.getPredicate()) : op.getPredicate();
    bool isClosed = order == sle;
    for (auto &[bound, room] : rooms)
      room = b.add(b.convert(b.sub(b.clamp(bound, below, above), first), b.getI32Type()), isClosed);
    for (auto &[key, test] : tests)
      test = arith::CmpIOp::create(b, isClosed ? slt : order, b.i32(key.first), rooms[key.second]);
    for (auto [index, rise] : llvm::zip(registers, rises))
      d[op].set(index, tests[{rise, bounds.at(index)}]);
    return true;
  }
  return false;
}

/// The constant and the bound of a test `constant < bound`.
static std::optional<std::pair<int64_t, Value>> asUpperBound(Value test) {
  auto op = test.getDefiningOp<arith::CmpIOp>();
  if (!op || op.getPredicate() != arith::CmpIPredicate::slt || !op.getRhs().getType().isInteger(32))
    return std::nullopt;
  std::optional<int64_t> constant = getConstantIntValue(op.getLhs());
  return constant ? std::optional(std::pair(*constant, op.getRhs())) : std::nullopt;
}

bool mergeUpperBounds(arith::AndIOp op, Distributor &d) {
  SmallVector<Bits> registers = d.layoutOf(op).registers();
  auto boundsAt = [&](Bits index) {
    return std::pair(asUpperBound(d[op.getLhs()].at(index)),
                     asUpperBound(d[op.getRhs()].at(index)));
  };
  auto areAlike = [&](Bits index) {
    auto [x, y] = boundsAt(index);
    return x && y && x->first == y->first;
  };
  if (!llvm::all_of(registers, areAlike))
    return false;
  DenseMap<std::pair<Value, Value>, Value> least;
  DenseMap<std::pair<int64_t, Value>, Value> tests;
  for (Bits index : registers) {
    auto [x, y] = boundsAt(index);
    Value &room = least[{x->second, y->second}];
    room = room ? room : d.b.min(x->second, y->second);
    Value &test = tests[{x->first, room}];
    test = test ? test
                : arith::CmpIOp::create(d.b, arith::CmpIPredicate::slt, d.b.i32(x->first), room);
    d[op].set(index, test);
  }
  return true;
}

} // namespace mlir::tile
