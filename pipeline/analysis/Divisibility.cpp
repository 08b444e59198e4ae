// Divisibility by powers of two. Each value starts with all its bits zero and only loses them, so
// what a loop carries settles after a bounded number of visits.
#include "pipeline/analysis/Integers.h"
#include "pipeline/ir/Annotations.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>

namespace mlir::tile {

using ZeroBitsOf = function_ref<unsigned(Value)>;

/// `distribute` asks while it is building loops and branches.
static bool isFilled(Operation *op) {
  return llvm::all_of(op->getRegions(), [](Region &one) {
    return !one.empty() && one.front().mightHaveTerminator();
  });
}

/// What the launcher has checked, with a precondition `x % 2^n == 0`.
static unsigned requiredZeroBits(Value x) {
  auto isRequiredZero = [](Operation *user) {
    auto test = dyn_cast<arith::CmpIOp>(user);
    return test && test.getPredicate() == arith::CmpIPredicate::eq &&
           matchPattern(test.getRhs(), m_Zero()) &&
           llvm::any_of(test->getUsers(), llvm::IsaPred<RequireOp>);
  };
  unsigned bits = 0;
  for (Operation *user : x.getUsers())
    if (isa<arith::RemUIOp, arith::RemSIOp>(user) && user->getOperand(0) == x &&
        llvm::any_of(user->getUsers(), isRequiredZero))
      if (uint64_t divisor = getConstantIntValue(user->getOperand(1)).value_or(0))
        bits = std::max<unsigned>(bits, std::countr_zero(divisor));
  return bits;
}

static unsigned zeroBitsOfResult(OpResult result, ZeroBitsOf of) {
  using namespace arith;
  constexpr unsigned all = IntegerAnalysis::allZeroBits;
  Operation *op = result.getOwner();
  unsigned number = result.getResultNumber();
  auto least = [&](Value x, Value y) { return std::min(of(x), of(y)); };
  if (APInt constant; matchPattern(op, m_ConstantInt(&constant)))
    return constant.isZero() ? all : constant.countr_zero();
  return llvm::TypeSwitch<Operation *, unsigned>(op)
      .Case<AddIOp, SubIOp, OrIOp, XOrIOp, MinSIOp, MinUIOp, MaxSIOp, MaxUIOp, RemSIOp, RemUIOp>(
          [&](auto op) { return least(op.getLhs(), op.getRhs()); })
      .Case([&](SelectOp op) { return least(op.getTrueValue(), op.getFalseValue()); })
      .Case([&](scf::IfOp op) {
        return !isFilled(op)
                   ? 0
                   : least(op.thenYield().getOperand(number), op.elseYield().getOperand(number));
      })
      .Case([&](scf::ForOp op) { return of(op.getRegionIterArg(number)); })
      .Case([&](MulIOp op) { return of(op.getLhs()) + of(op.getRhs()); })
      .Case([&](AndIOp op) { return std::max(of(op.getLhs()), of(op.getRhs())); })
      .Case([&](ShLIOp op) {
        int64_t distance = getConstantIntValue(op.getRhs()).value_or(0);
        return of(op.getLhs()) + unsigned(std::clamp<int64_t>(distance, 0, all));
      })
      .Case<DivSIOp, DivUIOp, FloorDivSIOp>([&](auto op) {
        uint64_t divisor = getConstantIntValue(op.getRhs()).value_or(0);
        unsigned bits = of(op.getLhs()), lost = std::countr_zero(divisor);
        return std::has_single_bit(divisor) && bits > lost ? bits - lost : 0;
      })
      .Case<IndexCastOp, IndexCastUIOp, ExtSIOp, ExtUIOp, TruncIOp>(
          [&](auto op) { return of(op.getIn()); })
      .Case<vector::BroadcastOp, vector::ShapeCastOp, vector::TransposeOp, vector::FromElementsOp,
            ConvertLayoutOp>([&](Operation *op) {
        auto integers = llvm::make_filter_range(op->getOperands(), std::not_fn(isBuffer));
        return *llvm::min_element(llvm::map_to_vector(integers, of));
      })
      .Case([](AddressOfOp op) { return llvm::Log2_32(alignmentOf(op.getArgument())); })
      .Case([](SizeOp op) {
        // Each role has its own copy of the op.
        unsigned bits = 0;
        for (Operation *user : op.getArgument().getUsers())
          if (auto same = dyn_cast<SizeOp>(user); same && same.getDim() == op.getDim())
            bits = std::max(bits, requiredZeroBits(same));
        return bits;
      })
      .Case([](StrideOp op) {
        MemRefType type = op.getArgument().getType();
        bool innermost = int64_t(op.getDim()) == type.getRank() - 1;
        return innermost ? 0 : llvm::Log2_32(alignmentOf(op.getArgument()) / storageBytes(type));
      })
      .Default(0U);
}

static unsigned zeroBitsOfArgument(BlockArgument argument, ZeroBitsOf of) {
  if (isa<func::FuncOp>(argument.getOwner()->getParentOp()))
    return requiredZeroBits(argument);
  auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
  if (!loop || !isFilled(loop))
    return 0;
  if (argument == loop.getInductionVar())
    return std::min(of(loop.getLowerBound()), of(loop.getStep()));
  return std::min(of(loop.getTiedLoopInit(argument)->get()),
                  of(loop.getTiedLoopYieldedValue(argument)->get()));
}

unsigned IntegerAnalysis::zeroBits(Value integer) {
  SmallVector<Value> pending;
  if (zeros.try_emplace(integer, allZeroBits).second)
    pending.push_back(integer);
  DenseMap<Value, llvm::SmallSetVector<Value, 2>> dependents;
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    auto of = [&](Value operand) {
      dependents[operand].insert(value);
      auto [entry, isNew] = zeros.try_emplace(operand, allZeroBits);
      if (isNew)
        pending.push_back(operand);
      return entry->second;
    };
    unsigned bits = isa<OpResult>(value) ? zeroBitsOfResult(cast<OpResult>(value), of)
                                         : zeroBitsOfArgument(cast<BlockArgument>(value), of);
    if (bits < zeros[value]) {
      zeros[value] = bits;
      llvm::append_range(pending, dependents[value]);
    }
  }
  return zeros[integer];
}

} // namespace mlir::tile
