// Gives each integer a least and a greatest worth, as expressions in the kernel's arguments:
//
//   %row = %point * 128 + step        0 to (%count - 1) * 128 + 127
//   %offsets = %row * %stride         0 to that times %stride
//
// The launcher checks that they fit in their types. A bound on a later value may itself overflow,
// but only in a launch that an earlier check has already turned away.
#pragma once

#include "pipeline/analysis/Integers.h"
#include "pipeline/ir/Builder.h"

namespace mlir::tile {

/// Indices that stand before the grid.
struct Span {
  Value least, greatest;
};

class Spans {
public:
  /// Which arithmetic the launcher is to check. Without that, 64 bits have a span only where the
  /// analysis shows that they have room.
  enum Checked : uint8_t { Narrow, All };

  Spans(GridOp grid, Checked checked);

  /// Bounds what `roots` are computed from, and marks the arithmetic that then cannot wrap.
  void bound(ValueRange roots);
  /// Nothing, if it depends on memory or on an op that has no rule.
  std::optional<Span> of(Value value);

  Span sum(const Span &x, const Span &y);
  Span product(const Span &x, const Span &y, bool areNonNegative = false);
  Span either(const Span &x, const Span &y);
  void require(Value condition);

  /// It builds before the grid.
  ArithBuilder b;

private:
  /// Persistent programs share out their tiles by letting the first few make one trip more. Bounds
  /// that took the last program to make it too would reach past the last tile. So those for which
  /// such a test holds are one case, and the rest another.
  struct Case {
    arith::CmpIOp test;
    bool holds;
    Value isEmpty;
    DenseMap<Value, Span> spans = DenseMap<Value, Span>();
  };

  void splitCases(ArrayRef<Value> sources);
  std::optional<Span> inCase(Value value);
  std::optional<Span> ofCounter(BlockArgument counter);
  std::optional<Span> ofChoice(Value condition, Value whenTrue, Value whenFalse);
  std::optional<Span> infer(OpResult result);
  std::optional<Span> ofExact(Operation *op, const Span &x, const Span &y);
  std::optional<Span> ofDivision(Operation *op, const Span &x, const Span &y);
  void mark(Operation *op);
  bool isNonNegative(Value value) { return integers.interval(value).least >= 0; }
  Value magnitudeOf(const Span &span) { return b.max(span.greatest, b.sub(0, span.least)); }
  void limit(const Span &span, int64_t most);

  GridOp grid;
  Checked checked;
  IntegerAnalysis integers;
  SmallVector<Case, 2> cases;
  Case *current = nullptr;
};

} // namespace mlir::tile
