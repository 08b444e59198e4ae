#include "pipeline/lowering/offsets/Sum.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// Bounds the work on a sum that uses its own parts many times, and the stack on a long chain.
constexpr unsigned deepestSum = 16, deepestRange = 64;

void Sum::add(Value value, uint64_t factor, unsigned depth) {
  using namespace arith;
  if (std::optional<int64_t> known = getConstantIntValue(value)) {
    constant += *known * factor;
    return;
  }
  Operation *op = depth < deepestSum ? value.getDefiningOp() : nullptr;
  auto flags = dyn_cast_if_present<ArithIntegerOverflowFlagsInterface>(op);
  if (unsignedOnly && (!flags || !flags.hasNoUnsignedWrap() || isa<SubIOp>(op)))
    op = nullptr;
  std::optional<int64_t> scale =
      isa_and_present<MulIOp, ShLIOp>(op) ? getConstantIntValue(op->getOperand(1)) : std::nullopt;
  if (isa_and_present<AddIOp, SubIOp>(op)) {
    add(op->getOperand(0), factor, depth + 1);
    add(op->getOperand(1), isa<AddIOp>(op) ? factor : -factor, depth + 1);
  } else if (scale && (isa<MulIOp>(op) || uint64_t(*scale) < 64)) {
    add(op->getOperand(0), isa<MulIOp>(op) ? factor * *scale : factor << *scale, depth + 1);
  } else {
    terms[value] += factor;
  }
}

ConstantIntRanges Ranges::of(Value integer, unsigned depth) {
  if (auto found = known.find(integer); found != known.end())
    return found->second;
  auto range =
      ConstantIntRanges::maxRange(ConstantIntRanges::getStorageBitwidth(integer.getType()));
  auto isInteger = [](Type type) { return type.isIntOrIndex(); };
  auto op = depth < deepestRange ? integer.getDefiningOp<InferIntRangeInterface>() : nullptr;
  if (op && llvm::all_of(op->getOperandTypes(), isInteger)) {
    auto operands = llvm::map_to_vector<3>(
        op->getOperands(), [&](Value x) { return IntegerValueRange(of(x, depth + 1)); });
    op.inferResultRangesFromOptional(operands, [&](Value result, const IntegerValueRange &found) {
      if (result == integer && !found.isUninitialized())
        range = found.getValue();
    });
  } else if (scf::ForOp loop = scf::getForInductionVarOwner(integer);
             loop && !loop.getUnsignedCmp()) {
    APInt low = of(loop.getLowerBound(), depth + 1).smin(),
          high = of(loop.getUpperBound(), depth + 1).smax();
    if (low.slt(high))
      range = ConstantIntRanges::fromSigned(low, high - 1);
  }
  return known.try_emplace(integer, range).first->second;
}

} // namespace mlir::tile
