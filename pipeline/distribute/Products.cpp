// The rule for tile.mma: one instruction for each fragment of the result and each step of k.
#include "pipeline/distribute/Distributor.h"
#include "pipeline/inference/LayoutRules.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::tile {

static Value multiplyAdd(ArithBuilder &b, Value x, Value y, Value sum) {
  return isa<FloatType>(x.getType()) ? math::FmaOp::create(b, x, y, sum) : b.add(b.mul(x, y), sum);
}

void distributeOp(MmaOp op, Distributor &d) {
  const MatrixInstruction &instruction = *instructionOf(op, d.target);
  TileShape left = shapeOf(op.getA()), right = shapeOf(op.getB()), result = shapeOf(op);
  LinearMap toLeft = operandMap(Side::Left, result, left),
            toRight = operandMap(Side::Right, result, right);
  LinearMap a = instruction.a.elementMap(left), b = instruction.b.elementMap(right);
  LinearMap c = instruction.c.elementMap(result);
  unsigned last = result.rank() - 1;

  Registers &sums = d[op];
  sums.setAll(d[op.getAcc()].all());
  for (int64_t k = 0; k < left.size(last); k += instruction.k)
    for (Bits first : sums.layout.registers(c.reach())) {
      SmallVector<Value> lhs = d[op.getA()].gather(toLeft(first) | left.along(last, k), a);
      SmallVector<Value> rhs = d[op.getB()].gather(toRight(first) | right.along(last - 1, k), b);
      if (instruction.issuer == Issuer::Thread)
        sums.set(first, multiplyAdd(d.b, lhs[0], rhs[0], sums.at(first)));
      else
        sums.scatter(first, c,
                     d.target.multiply(d.b, instruction, lhs, rhs, sums.gather(first, c)));
    }
}

} // namespace mlir::tile
