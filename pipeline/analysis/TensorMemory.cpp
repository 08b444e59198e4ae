#include "pipeline/analysis/TensorMemory.h"

#include "pipeline/analysis/Operands.h"
#include "pipeline/ir/Annotations.h"

namespace mlir::tile {

static int64_t wholeUnits(int64_t columns) { return llvm::alignTo(columns, tensorColumnUnit); }

/// Each instruction's rows have columns of their own.
static int64_t columnsOfMatrix(Value matrix, const MatrixInstruction &instruction) {
  VectorType tile = tileTypeOf(matrix);
  return tile.getDimSize(instruction.isSwapped) / instruction.groupRows *
         wholeUnits(tile.getDimSize(!instruction.isSwapped) * storageBytes(tile) / 4);
}

/// A column holds four scales for each of 32 rows. A loop stores one trip's under another's
/// product.
static int64_t columnsOfScales(int64_t rows, int64_t stretches) {
  return wholeUnits(2 * llvm::alignTo(rows / 32, 4) * llvm::divideCeil(stretches, 4));
}

Operation *outermostLoopOf(Operation *inner) {
  Operation *nest = inner;
  for (Operation *op = inner; op; op = op->getParentOp())
    if (isa<LoopLikeOpInterface>(op) && !op->hasAttr(attr::independent))
      nest = op;
  return nest;
}

void ColumnDemand::add(ProductOpInterface product, const MatrixInstruction &instruction) {
  if (!instruction.usesTensorMemory)
    return;
  if (Operation *own = outermostLoopOf(product); std::exchange(nest, own) != own)
    carried = largest = passing = 0;
  Value acc = product->getOperand(2), first = acc;
  // A product adds to the cells of the one before, unless something else needs those sums too.
  for (Operation *op; first.hasOneUse() &&
                      isa_and_present<ProductOpInterface, MmaWaitOp>(op = first.getDefiningOp());)
    first = op->getOperand(isProduct(op) ? 2 : cast<OpResult>(first).getResultNumber());
  int64_t sums = columnsOfMatrix(acc, instruction), own = 0;
  if (!isa<BlockArgument>(first) || !first.hasOneUse())
    own += sums;
  else if (first == acc)
    carried += sums;

  Side side = instruction.leadingSide();
  Value leading = product->getOperand(unsigned(side));
  auto plain = dyn_cast<MmaOp>(*product);
  if (plain ? !Operand(plain, side).isReadByWarpgroups(instruction) : isTile(leading))
    own += columnsOfMatrix(leading, instruction);
  if (!product.getScales().empty())
    for (int64_t rows : tileTypeOf(acc).getShape())
      carried += columnsOfScales(rows, shapeOf(product.getScales()[0]).size(1));

  largest = std::max(largest, own), passing += own;
  mostInTurn = std::max(mostInTurn, carried + largest);
  mostAtOnce = std::max(mostAtOnce, carried + passing);
}

} // namespace mlir::tile
