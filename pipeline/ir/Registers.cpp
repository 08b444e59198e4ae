#include "pipeline/ir/Registers.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::tile {

SmallVector<Value> Registers::gather(Bits first, const LinearMap &group) const {
  SmallVector<Value> elements;
  for (Bits number = 0; number < Bits{1} << group.inputBits(); ++number) {
    Bits index = first ^ group(number);
    elements.push_back(at(layout.shape().contains(index) ? index : first));
  }
  return elements;
}

void Registers::scatter(Bits first, const LinearMap &group, ValueRange elements) {
  for (auto [number, element] : llvm::enumerate(elements))
    if (Bits index = first ^ group(number); layout.shape().contains(index))
      set(index, element);
}

void Registers::setAll(ValueRange elements) {
  for (auto [index, element] : llvm::zip_equal(layout.registers(), elements))
    set(index, element);
}

/// A contraction need not be fused, and `contract` tells that to a target whose fma has a drawback.
static Value multiplyAdd(ArithBuilder &b, Value x, Value y, Value sum) {
  if (isa<FloatType>(x.getType()))
    return math::FmaOp::create(b, x, y, sum, arith::FastMathFlags::contract);
  return b.add(b.mul(x, y), sum);
}

void accumulateProduct(ArithBuilder &builder, const Target &target,
                       const MatrixInstruction &instruction, const Registers &lhs,
                       const Registers &rhs, Registers &sums) {
  const TileShape &left = lhs.layout.shape(), &right = rhs.layout.shape(),
                  &result = sums.layout.shape();
  LinearMap toLeft = operandMap(Side::Left, result, left),
            toRight = operandMap(Side::Right, result, right);
  LinearMap a = instruction.a.elementMap(left), b = instruction.b.elementMap(right);
  LinearMap c = instruction.c.elementMap(result);
  unsigned last = result.rank() - 1;
  for (int64_t k = 0; k < left.size(last); k += instruction.k)
    for (Bits first : sums.layout.registers(c.reach())) {
      SmallVector<Value> row = lhs.gather(toLeft(first) | left.along(last, k), a);
      SmallVector<Value> column = rhs.gather(toRight(first) | right.along(last - 1, k), b);
      if (instruction.issuer == Issuer::Thread)
        sums.set(first, multiplyAdd(builder, row[0], column[0], sums.at(first)));
      else
        sums.scatter(first, c,
                     target.multiply(builder, instruction, row, column, sums.gather(first, c)));
    }
}

} // namespace mlir::tile
