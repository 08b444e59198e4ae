#include "pipeline/analysis/Combining.h"

#include <limits>

namespace mlir::tile {

Value identityOf(ArithBuilder &b, vector::CombiningKind kind, Type type) {
  using enum vector::CombiningKind;
  using Limits = std::numeric_limits<double>;
  Type element = getElementTypeOrSelf(type);
  unsigned width = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  // f8E4M3FN has no infinity.
  double largest = isa<Float8E4M3FNType>(element) ? 448 : Limits::infinity();
  switch (kind) {
  case ADD:
    return isa<FloatType>(element) ? b.constant(type, -0.0) : b.constant(type, 0);
  case OR:
  case XOR:
  case MAXUI:
    return b.constant(type, 0);
  case MUL:
    return b.constant(type, 1);
  case AND:
  case MINUI:
    return b.constant(type, -1);
  case MINSI:
    return b.constant(type, llvm::maxIntN(width));
  case MAXSI:
    return b.constant(type, llvm::minIntN(width));
  case MINIMUMF:
    return b.constant(type, largest);
  case MAXIMUMF:
    return b.constant(type, -largest);
  case MINNUMF:
  case MAXNUMF:
    return b.constant(type, Limits::quiet_NaN());
  }
  llvm_unreachable("every kind has an identity");
}

} // namespace mlir::tile
