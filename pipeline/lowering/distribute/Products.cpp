// The rule for tile.mma: one instruction for each fragment of the result and each step of k.
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/lowering/distribute/Distributor.h"

namespace mlir::tile {

void distributeOp(MmaOp op, Distributor &d) {
  d[op].setAll(d[op.getAcc()].all());
  const MatrixInstruction &instruction = *instructionOf(op, d.target);
  std::optional<ProductScales> scales;
  if (!op.getScales().empty())
    scales.emplace(
        ProductScales{d[op.getScales()[0]], d[op.getScales()[1]], op.isScaledBy(instruction)});
  accumulateProduct(d.b, d.target, instruction, d[op.getA()], d[op.getB()], d[op], scales);
}

} // namespace mlir::tile
