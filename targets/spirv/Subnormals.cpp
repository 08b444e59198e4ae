// An atomic sum is a loop around a compare-exchange, which costs far more than its addition does.
// So that addition is made exact on any device: tiny operands are scaled up, by integer arithmetic
// on their bits, until neither they nor their sum can be subnormal.
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Simt.h"
#include "targets/spirv/Lowering.h"

#include <cmath>

namespace mlir::tile::spv {
namespace {

constexpr int64_t f32Magnitude = 0x7FFFFFFF, f32LeastNormal = 1 << 23;
constexpr int leastSubnormalExponent = -149;
/// Below 2^-63, operands are scaled by 2^64. Beside a larger one, a subnormal is rounded away.
constexpr int scaleExponent = 64;
constexpr int64_t scaleInBits = scaleExponent * f32LeastNormal;

Value magnitudeBitsOf(ArithBuilder &b, Value x) {
  return b.bitAnd(b.bitcast(x, b.getI32Type()), f32Magnitude);
}

Value withSignOf(ArithBuilder &b, Value magnitude, Value x) {
  Value sign = b.bitAnd(b.bitcast(x, b.getI32Type()), ~f32Magnitude);
  return b.bitcast(b.bitOr(magnitude, sign), b.getF32Type());
}

Value scaleUp(ArithBuilder &b, Value x) {
  Value bits = magnitudeBitsOf(b, x);
  Value units = arith::SIToFPOp::create(b, b.getF32Type(), bits);
  Value scaled = b.mul(units, std::ldexp(1.0, leastSubnormalExponent + scaleExponent));
  Value ifSubnormal = b.bitcast(scaled, b.getI32Type()), ifNormal = b.add(bits, scaleInBits);
  return withSignOf(b, b.select(b.lt(bits, f32LeastNormal), ifSubnormal, ifNormal), x);
}

/// A sum that will be subnormal is exact, so nothing is rounded here.
Value scaleDown(ArithBuilder &b, Value x) {
  Value bits = magnitudeBitsOf(b, x);
  Value units = b.mul(b.bitcast(bits, b.getF32Type()),
                      std::ldexp(1.0, -leastSubnormalExponent - scaleExponent));
  Value ifSubnormal = arith::FPToSIOp::create(b, b.getI32Type(), units);
  Value ifNormal = b.sub(bits, scaleInBits);
  return withSignOf(b, b.select(b.lt(ifNormal, f32LeastNormal), ifSubnormal, ifNormal), x);
}

void addExactly(arith::AddFOp op) {
  ArithBuilder b(op);
  Value x = op.getLhs(), y = op.getRhs();
  Value xBits = magnitudeBitsOf(b, x), yBits = magnitudeBitsOf(b, y);
  Value areTiny = b.lt(b.max(xBits, yBits), scaleInBits);
  for (OpOperand &operand : op->getOpOperands())
    operand.set(b.select(areTiny, scaleUp(b, operand.get()), operand.get()));
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(op->getUses()));
  b.setInsertionPointAfter(op);
  Value sum = b.select(areTiny, scaleDown(b, op), op);
  for (OpOperand *use : uses)
    use->set(sum);
}

} // namespace

void keepSubnormalsInAtomics(func::FuncOp kernel) {
  SmallVector<arith::AddFOp> sums;
  kernel.walk([&](arith::AddFOp sum) {
    if (sum->removeAttr(simt::keepsSubnormals))
      sums.push_back(sum);
  });
  llvm::for_each(sums, addExactly);
}

} // namespace mlir::tile::spv
