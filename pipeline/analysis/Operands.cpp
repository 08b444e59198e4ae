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
    : product(product), side(side), value(side == Side::Left ? product.getA() : product.getB()),
      stored(value) {
  for (; isViewOfTile(stored.getDefiningOp()); stored = stored.getDefiningOp()->getOperand(0))
    isTransposed ^= isa<vector::TransposeOp>(stored.getDefiningOp());
}

ToTf32Op roundingOf(LoadOp load) {
  auto rounding = load->hasOneUse() ? dyn_cast<ToTf32Op>(*load->user_begin()) : nullptr;
  return rounding && rounding->getBlock() == load->getBlock() &&
                 rounding.getType() == load.getType() &&
                 rounding.getMode() == arith::RoundingMode::to_nearest_even
             ? rounding
             : nullptr;
}

LoadOp Operand::roundedRead() const {
  auto rounding = stored.getDefiningOp<ToTf32Op>();
  auto load = rounding ? rounding.getSource().getDefiningOp<LoadOp>() : nullptr;
  return load && roundingOf(load) ? load : nullptr;
}

SmallVector<LoadOp> Operand::ingredients() const {
  SmallVector<LoadOp> found;
  llvm::SetVector<Value> sources;
  sources.insert(stored);
  for (size_t next = 0; !isLoaded() && next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    auto load = dyn_cast_if_present<LoadOp>(op);
    if (load && load->getBlock() == product->getBlock())
      found.push_back(load);
    else if (op && (isElementwise(op) ||
                    isa<vector::BroadcastOp, vector::TransposeOp, vector::ShapeCastOp>(op)))
      sources.insert_range(llvm::make_filter_range(op->getOperands(), isTile));
    else if (!isa_and_present<LoadOp, arith::ConstantOp, vector::StepOp>(op))
      return {};
  }
  return llvm::any_of(found, [&](LoadOp x) { return isBulky(x); }) ? found : SmallVector<LoadOp>();
}

bool Operand::isBulky(LoadOp ingredient) const {
  VectorType tile = ingredient.getType();
  return tile.getRank() == 2 &&
         2 * tile.getNumElements() * storageBytes(tile) >= shapeOf(stored).elements();
}

bool Operand::isStagedFor(const MatrixInstruction &instruction) const {
  if (instruction.issuer != Issuer::Warpgroup)
    return isLoaded() || instruction.issuer == Issuer::Thread;
  if (isLoaded() || !instruction.takesFromThreads(side))
    return true;
  if (roundedRead() && !runsDownColumns())
    return true;
  // What is made from reads can be made in any layout. To transpose anything else in registers
  // would take a trip through shared memory anyway.
  return ingredients().empty() &&
         (instruction.isSwapped || (isTransposed && storageBytes(value.getType()) == 2));
}

bool Operand::isReadByWarpgroups(const MatrixInstruction &instruction) const {
  return instruction.issuer == Issuer::Warpgroup && isStagedFor(instruction) &&
         !(instruction.isInterleaved && side == instruction.leadingSide());
}

bool Operand::isStoredTransposed(const MatrixInstruction &instruction, const Chip &chip) const {
  unsigned bytes = storageBytes(stored.getType());
  bool transposes = chip.sharedReads == SharedReads::Fragments ||
                    (chip.sharedReads == SharedReads::Transposing && bytes == 2);
  return instruction.issuer == Issuer::Warp && !transposes && runsDownColumns() &&
         shapeOf(stored).rank() == 2 && bytes < 4;
}

std::optional<Delay> Delay::of(LoadOp load) {
  Delay delay{{load}, load->getNextNode()};
  auto isMoved = [&](Value x) { return llvm::is_contained(delay.moved, x.getDefiningOp()); };
  bool passesProduct = false;
  for (Operation *&op = delay.place; op->getNextNode(); op = op->getNextNode()) {
    bool usesTile = llvm::any_of(op->getOperands(), isMoved);
    if (usesTile && isViewOfTile(op))
      delay.moved.push_back(op);
    else if (usesTile || op->getNumRegions() || (!isa<LoadOp>(op) && !isMemoryEffectFree(op)))
      break;
    passesProduct |= isProduct(op);
  }
  return passesProduct ? std::optional(delay) : std::nullopt;
}

bool takesTypesOf(MmaOp product, const MatrixInstruction &instruction, int64_t depth) {
  return instruction.isPacked == product.getPacked() &&
         instruction.takes(product.getA().getType(), product.getB().getType(), product.getType(),
                           depth,
                           isRoundedToTf32(product.getA()) && isRoundedToTf32(product.getB()));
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
