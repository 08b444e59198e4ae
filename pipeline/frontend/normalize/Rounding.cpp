// A narrowing that names its rounding mode becomes one to nearest even, and a correction. So every
// target has every mode, and no later pass has a mode to lose.
#include "pipeline/frontend/normalize/Rules.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <limits>

namespace mlir::tile {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// A tie has a last bit of 0 in the wide type. Setting that bit moves it away from zero, and takes
/// no other finite number across a tie.
static Value roundTiesAway(ArithBuilder &b, Value x, Type element) {
  Value nudged = b.bitcast(b.bitOr(b.bitsOf(x), 1), getElementTypeOrSelf(x));
  return b.convert(b.select(b.lt(math::AbsFOp::create(b, x), infinity), nudged, x), element);
}

/// Rounds the magnitude up where `awayFromZero` holds, and down elsewhere. Floats of one sign are
/// ordered as their bits are, so the right one is at most a step from the nearest. The step after
/// the largest is infinity, or NaN in a type that has none.
static Value roundDirected(ArithBuilder &b, Value x, Type element, Value awayFromZero) {
  IntegerType bitsType = b.getIntegerType(element.getIntOrFloatBitWidth());
  int64_t signBit = llvm::minIntN(bitsType.getWidth());
  Value size = math::AbsFOp::create(b, x);
  Value nearest = b.bitAnd(b.bitsOf(b.convert(size, element)), ~signBit);
  Value back = b.convert(b.bitcast(nearest, element), getElementTypeOrSelf(x));
  Value isUnder = b.lt(back, size);
  Value isOver = b.both(b.lt(size, infinity), b.bitXor(b.le(back, size), 1));
  Value up = b.add(nearest, b.convertUnsigned(isUnder, bitsType));
  Value down = b.sub(nearest, b.convertUnsigned(isOver, bitsType));
  Value magnitude = b.select(awayFromZero, up, down);
  Value isNegative = b.lt(b.bitsOf(x), 0);
  return b.bitcast(b.select(isNegative, b.bitOr(magnitude, signBit), magnitude), element);
}

static Value narrowInMode(arith::TruncFOp op, ArithBuilder &b) {
  using enum arith::RoundingMode;
  std::optional<arith::RoundingMode> mode = op.getRoundingmode();
  Type element = getElementTypeOrSelf(op.getType());
  if (!mode)
    return {};
  if (mode == to_nearest_even)
    return b.convert(op.getIn(), element);
  Value x = storageBytes(op.getIn().getType()) < 4 ? b.convert(op.getIn(), b.getF32Type())
                                                   : Value(op.getIn());
  if (mode == to_nearest_away)
    return roundTiesAway(b, x, element);
  return roundDirected(b, x, element,
                       mode == upward     ? b.lt(0, x)
                       : mode == downward ? b.lt(x, 0)
                                          : b.boolean(false));
}

void populateRoundingRules(RewritePatternSet &patterns) { addRule(patterns, narrowInMode); }

} // namespace mlir::tile
