// Reasoning about the scalars in addresses, and building code for the outcome.
#pragma once

#include "pipeline/analysis/Integers.h"
#include "pipeline/ir/Builder.h"

namespace mlir::tile {

/// Gives `offset` again, with the fact that it lies from 0 to `size`, as a subview's must. The fact
/// is an op, so that it survives rewrites, and `dropOriginFacts` removes it.
Value withOriginFact(ArithBuilder &b, Value offset, Value size);
bool isOriginFact(Operation *op);
void dropOriginFacts(Operation *kernel);

class Symbols {
public:
  Polynomial of(Value scalar) { return *integers.polynomial(scalar); }
  /// The same, and `build` will give this very value for it.
  Polynomial remember(Value index);
  void forget() { remembered.clear(); }
  Value build(ArithBuilder &b, const Polynomial &sum);

  /// With each origin fact replaced by its offset.
  Polynomial withoutFacts(const Polynomial &sum);
  bool isKnownAtLaunch(Value scalar);
  bool isKnownAtLaunch(const Polynomial &sum);
  bool isNonNegative(const Polynomial &sum);
  /// Whether `sum` is at most 2^31, and so can be a size.
  bool fitsSize(const Polynomial &sum);

  /// Sums whose least is `sum`, wherever that is positive. They have no minimum in them that the
  /// launcher could not compute.
  SmallVector<Polynomial, 2> leastOf(const Polynomial &sum);
  /// Something that the launcher knows, and that `sum` does not exceed.
  std::optional<Polynomial> limitOf(const Polynomial &sum);

  IntegerAnalysis integers;

private:
  SmallVector<Polynomial, 2> split(const Polynomial &sum);

  DenseMap<Value, bool> knownAtLaunch;
  SmallVector<std::pair<Polynomial, Value>, 0> remembered;
};

} // namespace mlir::tile
