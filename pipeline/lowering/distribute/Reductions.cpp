// The rule for tile.reduce: first within each thread, then across the lanes of each warp.
#include "pipeline/analysis/Combining.h"
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/lowering/distribute/Addressing.h"

namespace mlir::tile {

/// Combines as a tree, so that the steps do not wait on one another. Each takes up to `ways`
/// values.
static Value combineAll(ArithBuilder &b, vector::CombiningKind kind, ArrayRef<Value> values,
                        size_t ways) {
  if (values.size() == 1)
    return values[0];
  Value total;
  // Parts of odd sizes leave no step of three half used.
  for (size_t left = std::min(ways, values.size()); left; --left) {
    size_t size = values.size() / left;
    if (ways > 2 && left > 1)
      size = (size - 1) | 1;
    Value part = combineAll(b, kind, values.take_front(size), ways);
    values = values.drop_front(size);
    total = total ? combine(b, kind, total, part) : part;
  }
  return total;
}

static bool isExtreme(vector::CombiningKind kind) {
  using enum vector::CombiningKind;
  return !llvm::is_contained({ADD, MUL, AND, OR, XOR}, kind);
}

LogicalResult distributeOp(ReduceOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  const Registers &source = d[op.getSource()];
  Bits distant = distantThreads(op, source.layout, d.target.chip);
  if ((distant && !op.getPartial()) ||
      d.layoutOf(op) != reducedLayout(op, source.layout, d.target.chip))
    return op.emitError("this reduction's layouts need a buffer or a conversion; run infer-layouts "
                        "and expose-scratch before this pass");

  LinearMap resultOf = op.getResultMap();
  Bounds bounds(d, source.layout);
  Value identity = identityOf(b, op.getKind(), op.getType().getElementType());
  std::map<Bits, SmallVector<Value>> terms;
  for (Bits index : source.layout.registers()) {
    Value exists = bounds.contains(index);
    terms[resultOf(index)].push_back(exists ? b.select(exists, source.at(index), identity)
                                            : source.at(index));
  }

  // Lanes that hold copies are left out, or their element would count twice.
  Bits lanes = combinedThreads(op, source.layout) & ~distant;
  size_t ways = d.target.chip.comparesThree && isExtreme(op.getKind()) ? 3 : 2;
  for (auto &[index, values] : terms) {
    Value total = combineAll(b, op.getKind(), values, ways);
    for (Bits lane : splitBits(lanes))
      total = combine(b, op.getKind(), total, d.swapLanes(total, lane));
    d[op].set(index, total);
  }
  return success();
}

} // namespace mlir::tile
