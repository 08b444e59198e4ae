// The rule for tile.mma: one instruction for each fragment of the result and each step of k.
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/lowering/distribute/Distributor.h"

namespace mlir::tile {

void distributeOp(MmaOp op, Distributor &d) {
  d[op].setAll(d[op.getAcc()].all());
  std::optional<ProductScales> scales;
  if (!op.getScales().empty())
    scales.emplace(ProductScales{d[op.getScales()[0]], d[op.getScales()[1]]});
  accumulateProduct(d.b, d.target, *instructionOf(op, d.target), d[op.getA()], d[op.getB()], d[op],
                    scales);
}

} // namespace mlir::tile
