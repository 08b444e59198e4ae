// A narrowing that names its rounding mode becomes one to nearest even, and a correction. So every
// target has every mode, and no later pass has a mode to lose.
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/ir/FloatFormat.h"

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

/// Rounds the magnitude up where `awayFromZero` holds, and down elsewhere. The right code is at
/// most a step from the nearest, and no step leads past an overflow.
static Value roundDirected(ArithBuilder &b, Value x, Type element, Value awayFromZero) {
  FloatFormat format(element);
  Value size = math::AbsFOp::create(b, x), rounded = b.convert(size, element);
  Value nearest = b.convertUnsigned(b.bitsOf(rounded), b.getI32Type());
  if (format.hasNegativeZero) // A NaN may have any sign.
    nearest = b.bitAnd(nearest, format.signBit - 1);
  Value back = b.convert(rounded, getElementTypeOrSelf(x));
  Value isUnder = b.both(b.lt(back, size), b.lt(nearest, format.overflow));
  Value isOver =
      b.both(b.both(b.lt(size, infinity), b.lt(0, nearest)), b.bitXor(b.le(back, size), 1));
  Value up = b.add(nearest, b.convertUnsigned(isUnder, b.getI32Type()));
  Value down = b.sub(nearest, b.convertUnsigned(isOver, b.getI32Type()));
  Value code = b.select(awayFromZero, up, down);
  Value isNegative = b.both(b.lt(b.bitsOf(x), 0), format.hasNegativeZero ? Value() : b.ne(code, 0));
  code = b.select(isNegative, b.bitOr(code, format.signBit), code);
  return b.bitcast(b.convert(code, b.getIntegerType(format.width)), element);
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
