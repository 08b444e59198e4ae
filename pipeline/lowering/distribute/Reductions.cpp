// The rule for tile.reduce: first within each thread, then across the lanes of each warp.
#include "pipeline/analysis/Combining.h"
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/lowering/distribute/Addressing.h"

namespace mlir::tile {

/// Combines halves, so that the steps do not wait on one another.
static Value combineAll(ArithBuilder &b, vector::CombiningKind kind, ArrayRef<Value> values) {
  if (values.size() == 1)
    return values[0];
  Value low = combineAll(b, kind, values.take_front(values.size() / 2));
  return combine(b, kind, low, combineAll(b, kind, values.drop_front(values.size() / 2)));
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
  for (auto &[index, values] : terms) {
    Value total = combineAll(b, op.getKind(), values);
    for (Bits lane : splitBits(lanes))
      total = combine(b, op.getKind(), total, d.swapLanes(total, lane));
    d[op].set(index, total);
  }
  return success();
}

} // namespace mlir::tile
