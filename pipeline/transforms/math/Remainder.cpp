#include "pipeline/transforms/math/Functions.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// Long division of the mantissas, as many bits at a time as an i64 has room for. It is exact.
Value FunctionBuilder::remainder(Value x, Value y) {
  auto type = cast<FloatType>(getElementTypeOrSelf(x));
  int64_t fractionBits = type.getFPMantissaWidth() - 1, step = 63 - fractionBits;
  int64_t exponents = int64_t{1} << (type.getWidth() - 1 - fractionBits);
  auto split = [&](Value number) {
    Value bits = convertUnsigned(bitsOf(abs(number)), getI64Type());
    Value exponent = max(shiftRightUnsigned(bits, fractionBits), 1);
    return std::pair(sub(bits, shiftLeft(sub(exponent, 1), fractionBits)), exponent);
  };
  auto [dividend, high] = split(x);
  auto [divisor, low] = split(y);
  Value distance = max(sub(high, low), 0);

  auto loop = scf::ForOp::create(*this, index(0), index(exponents), index(step),
                                 ValueRange{dividend, distance});
  setInsertionPointToStart(loop.getBody());
  Value left = loop.getRegionIterArg(1), shift = min(left, step);
  Value rest = remUnsigned(shiftLeft(loop.getRegionIterArg(0), shift), max(divisor, 1));
  scf::YieldOp::create(*this, ValueRange{rest, sub(left, shift)});
  setInsertionPointAfter(loop);

  // The rest has the divisor's exponent. It moves up until it is normal, or the exponent is spent.
  rest = loop.getResult(0);
  Value rise = min(sub(math::CountLeadingZerosOp::create(*this, rest), step), sub(low, 1));
  Value bits = add(shiftLeft(rest, rise), shiftLeft(sub(sub(low, 1), rise), fractionBits));
  bits = convert(select(eq(rest, 0), 0, bits), getIntegerType(type.getWidth()));
  // The bits have no sign to clear. Lavapipe miscompiles clearing it after that select.
  bits = bitOr(bits, bitAnd(bitsOf(x), llvm::minIntN(type.getWidth())));
  Value result = select(lt(high, low), x, bitcast(bits, type));
  Value defined = both(lt(high, exponents - 1), both(eq(y, y), ne(divisor, 0)));
  return select(defined, result, nan);
}

} // namespace mlir::tile
