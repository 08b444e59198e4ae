#include "pipeline/analysis/Operands.h"

#include "pipeline/analysis/Dependences.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/analysis/Ties.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::tile {

bool isViewOfTile(Operation *op) {
  auto transpose = dyn_cast_if_present<vector::TransposeOp>(op);
  return transpose ? isIdentityPermutation(transpose.getPermutation().drop_back(2))
                   : isa_and_present<SliceOp>(op);
}

Operand::Operand(MmaOp product, Side side)
    : side(side), value(side == Side::Left ? product.getA() : product.getB()), stored(value) {
  for (; isViewOfTile(stored.getDefiningOp()); stored = stored.getDefiningOp()->getOperand(0))
    isTransposed ^= isa<vector::TransposeOp>(stored.getDefiningOp());
}

bool Operand::isStagedFor(const MatrixInstruction &instruction) const {
  // To transpose it in registers would take a trip through shared memory anyway.
  if (instruction.issuer == Issuer::Warpgroup && isTransposed && storageBytes(value.getType()) == 2)
    return true;
  return isLoaded() || instruction.issuer == Issuer::Thread ||
         (instruction.issuer == Issuer::Warpgroup &&
          (side == Side::Right || instruction.isSwapped));
}

bool Operand::isStoredTransposed(const MatrixInstruction &instruction, const Chip &chip) const {
  unsigned bytes = storageBytes(stored.getType());
  bool transposes = chip.sharedReads == SharedReads::Fragments ||
                    (chip.sharedReads == SharedReads::Transposing && bytes == 2);
  return instruction.issuer == Issuer::Warp && !transposes && runsDownColumns() &&
         shapeOf(stored).rank() == 2 && bytes < 4;
}

bool feedsOperandOf(Operation *first, Operation *second) {
  return sourcesOf(second->getOperands().take_front(2)).contains(first->getResult(0));
}

Operation *productBehind(Value tile, function_ref<bool(Operation *)> matches) {
  llvm::SetVector<Value> sources;
  sources.insert(tile);
  for (size_t next = 0; next < sources.size(); ++next) {
    Value value = sources[next];
    Operation *op = value.getDefiningOp();
    if (isProduct(op) && matches(op))
      return op;
    if (op && isElementwise(op))
      sources.insert_range(llvm::make_filter_range(op->getOperands(), isTile));
    for (const Tie &tie : tiesOf(op ? op : value.getParentBlock()->getParentOp()))
      if (llvm::is_contained(tie.values, value))
        sources.insert_range(
            llvm::map_range(tie.sources, [](OpOperand *use) { return use->get(); }));
  }
  return nullptr;
}

} // namespace mlir::tile
