#include "pipeline/lowering/distribute/Comparisons.h"

#include "pipeline/analysis/Integers.h"
#include "pipeline/lowering/distribute/Distributor.h"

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
    using enum arith::CmpIPredicate;
    if (isTile(op) && !llvm::is_contained({ult, ule, ugt, uge}, op.getPredicate()))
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

bool Ramps::distribute(arith::CmpIOp op, Distributor &d) const {
  // A bound takes some instructions to prepare, so many elements must share each.
  constexpr size_t leastSharing = 8;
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
    for (auto &[bound, room] : rooms)
      room = b.convert(b.sub(b.clamp(bound, below, above), first), b.getI32Type());
    for (auto &[key, test] : tests) {
      std::array<Value, 2> sides{b.i32(key.first), rooms[key.second]};
      test = arith::CmpIOp::create(b, op.getPredicate(), sides[side], sides[1 - side]);
    }
    for (auto [index, rise] : llvm::zip(registers, rises))
      d[op].set(index, tests[{rise, bounds.at(index)}]);
    return true;
  }
  return false;
}

} // namespace mlir::tile
