// Arithmetic at its edges. SPIR-V lets one undefined division, shift or conversion spoil more than
// its own result, and upstream's patterns get some defined results wrong.
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Tile.h"
#include "targets/spirv/Lowering.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

namespace mlir::tile::spv {

/// A CPU traps on a division by zero, and on the quotient that overflows. These divide by 1.
static void guardDivisor(Operation *op) {
  Value x = op->getOperand(0), y = op->getOperand(1);
  if (std::optional<int64_t> known = getConstantIntValue(y); known && *known != 0 && *known != -1)
    return;
  ArithBuilder b(op);
  Value isUndefined = b.eq(y, 0);
  if (isa<arith::DivSIOp>(op)) {
    Value isLeast = b.eq(x, llvm::minIntN(bitWidthOf(x.getType())));
    isUndefined = b.bitOr(isUndefined, b.both(isLeast, b.eq(y, -1)));
  }
  op->setOperand(1, b.select(isUndefined, 1, y));
}

/// Vulkan has no remainder of negative numbers. Upstream takes that of the magnitudes too, but
/// finds the sign by comparing the dividend with its magnitude, which the most negative integer
/// equals.
static void takeUnsignedRemainder(arith::RemSIOp op) {
  ArithBuilder b(op);
  auto negatedIfBelowZero = [&](Value x, Value sign) {
    Value isNegative = b.lt(sign, 0);
    return b.select(isNegative, b.sub(0, x), x);
  };
  Value x = op.getLhs(), y = op.getRhs();
  Value dividend = negatedIfBelowZero(x, x), divisor = negatedIfBelowZero(y, y);
  auto rest = arith::RemUIOp::create(b, dividend, divisor);
  guardDivisor(rest);
  op.replaceAllUsesWith(negatedIfBelowZero(rest, x));
  op.erase();
}

/// To a driver that is built on LLVM, a shift too far is poison, and so is the word that it is
/// packed into.
static void wrapDistance(Operation *op) {
  ArithBuilder b(op);
  Value distance = op->getOperand(1);
  op->setOperand(1, b.bitAnd(distance, bitWidthOf(distance.getType()) - 1));
}

/// A float that the integer cannot hold becomes the least one that it can.
static void guardConversion(Operation *op) {
  ArithBuilder b(op);
  Value x = op->getOperand(0);
  bool isSigned = isa<arith::FPToSIOp>(op);
  double limit = std::ldexp(1.0, int(bitWidthOf(op->getResult(0).getType())) - isSigned);
  double least = isSigned ? -limit : 0;
  Value isAboveLeast = b.lt(least, x);
  op->setOperand(0, b.select(b.both(isAboveLeast, b.lt(x, limit)), x, least));
}

/// Neither API's minimum and maximum put -0 below 0. As integers, their bits are in that order.
static void orderZeros(Operation *op) {
  if (bitEnumContainsAll(cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr().getValue(),
                         arith::FastMathFlags::nsz))
    return;
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(op->getUses()));
  ArithBuilder b(op->getLoc(), OpBuilder(op->getNextNode()));
  Value x = op->getOperand(0), y = op->getOperand(1);
  Type integer = b.getIntegerType(bitWidthOf(x.getType()));
  Value xBits = b.bitcast(x, integer), yBits = b.bitcast(y, integer);
  Value bits = isa<arith::MaximumFOp>(op) ? b.max(xBits, yBits) : b.min(xBits, yBits);
  Value tie = b.bitcast(bits, x.getType());
  Value result = b.select(b.eq(x, y), tie, op->getResult(0));
  for (OpOperand *use : uses)
    use->set(result);
}

void defineEdges(Operation *root) {
  using namespace arith;
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops)
    llvm::TypeSwitch<Operation *>(op)
        .Case<DivSIOp, DivUIOp, RemUIOp>(guardDivisor)
        .Case(takeUnsignedRemainder)
        .Case<ShLIOp, ShRSIOp, ShRUIOp>(wrapDistance)
        .Case<FPToSIOp, FPToUIOp>(guardConversion)
        .Case<MaximumFOp, MinimumFOp>(orderZeros);
}

void convertExtremaOfNumbers(Operation *root) {
  root->walk([](Operation *op) {
    if (!isa<arith::MaxNumFOp, arith::MinNumFOp>(op))
      return;
    ArithBuilder b(op);
    Value x = op->getOperand(0), y = op->getOperand(1);
    op->getResult(0).replaceAllUsesWith(isa<arith::MaxNumFOp>(op)
                                            ? Value(spirv::GLFMaxOp::create(b, x, y))
                                            : spirv::GLFMinOp::create(b, x, y));
    op->erase();
  });
}

/// The upper half of an unsigned product, from the products of the operands' halves.
static Value upperProductByHalves(ArithBuilder &b, Value x, Value y) {
  int64_t half = bitWidthOf(x.getType()) / 2;
  auto low = [&](Value whole) { return b.bitAnd(whole, llvm::maskTrailingOnes<uint64_t>(half)); };
  auto high = [&](Value whole) { return b.shiftRightUnsigned(whole, half); };
  Value xLow = low(x), xHigh = high(x), yLow = low(y), yHigh = high(y);
  Value carried = high(b.mul(xLow, yLow));
  Value first = b.add(b.mul(xHigh, yLow), carried), rest = low(first);
  Value second = b.add(b.mul(xLow, yHigh), rest);
  Value sum = b.mul(xHigh, yHigh);
  sum = b.add(sum, high(first));
  return b.add(sum, high(second));
}

static Value upperProduct(ArithBuilder &b, Value x, Value y, bool isSigned) {
  int64_t bits = bitWidthOf(x.getType());
  if (bits < 32) {
    auto widened = [&](Value narrow) {
      return isSigned ? b.convert(narrow, b.getI32Type())
                      : b.convertUnsigned(narrow, b.getI32Type());
    };
    Value wide = widened(x);
    return b.convert(b.shiftRightUnsigned(b.mul(wide, widened(y)), bits), x.getType());
  }
  Value upper = upperProductByHalves(b, x, y);
  if (isSigned)
    for (auto [sign, other] : {std::pair(x, y), std::pair(y, x)})
      upper = b.sub(upper, b.bitAnd(b.shiftRight(sign, bits - 1), other));
  return upper;
}

void expandExtendedArithmetic(Operation *root, function_ref<bool(Type)> isKept) {
  root->walk([&](Operation *op) {
    if (!isa<arith::AddUIExtendedOp, arith::MulUIExtendedOp, arith::MulSIExtendedOp>(op) ||
        isKept(op->getOperand(0).getType()))
      return;
    ArithBuilder b(op);
    Value x = op->getOperand(0), y = op->getOperand(1);
    bool adds = isa<arith::AddUIExtendedOp>(op);
    Value lower = adds ? b.add(x, y) : b.mul(x, y);
    Value upper =
        adds ? b.ltUnsigned(lower, x) : upperProduct(b, x, y, isa<arith::MulSIExtendedOp>(op));
    op->replaceAllUsesWith(ValueRange{lower, upper});
    op->erase();
  });
}

} // namespace mlir::tile::spv
