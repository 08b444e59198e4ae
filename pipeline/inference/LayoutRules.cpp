#include "pipeline/inference/LayoutRules.h"

#include "pipeline/analysis/Rearrangement.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

SmallVector<Tie> tiesOf(Operation *op) {
  SmallVector<Tie> ties;
  auto passed = [&](unsigned region, unsigned number) {
    return &op->getRegion(region).front().getTerminator()->getOpOperand(number);
  };
  for (OpResult result : op->getResults()) {
    unsigned number = result.getResultNumber();
    if (auto loop = dyn_cast<scf::ForOp>(op))
      ties.push_back({{result, loop.getRegionIterArg(number)},
                      {loop.getTiedLoopInit(result), passed(0, number)}});
    else if (auto loop = dyn_cast<scf::WhileOp>(op))
      ties.push_back({{result, loop.getAfterArguments()[number]}, {passed(0, number + 1)}});
    else if (isa<scf::IfOp>(op))
      ties.push_back({{result}, {passed(0, number), passed(1, number)}});
    else if (isa<MmaWaitOp>(op))
      ties.push_back({{result}, {&op->getOpOperand(number)}});
  }
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    for (auto [number, argument] : llvm::enumerate(loop.getBeforeArguments()))
      ties.push_back({{argument}, {&op->getOpOperand(number), passed(1, number)}});
  llvm::erase_if(ties, [](const Tie &tie) { return !isTile(tie.values[0]); });
  return ties;
}

Value leadingOperand(Operation *op) {
  if (isa<StoreOp, StoreSharedOp, ReduceOp, ConvertLayoutOp, vector::ExtractOp>(op))
    return op->getOperand(0);
  return {};
}

const MatrixInstruction *instructionOf(Operation *op, const Target &target) {
  if (auto product = dyn_cast<MmaOp>(op))
    return target.findInstruction(product.getInstruction().value_or(""));
  auto product = dyn_cast<MmaAsyncOp>(op);
  return product ? target.findInstruction(product.getInstruction()) : nullptr;
}

Layout requiredLayout(OpOperand &operand, const Layout &layout, const Target &target) {
  Operation *op = operand.getOwner();
  TileShape shape = shapeOf(operand.get());
  if (std::optional<LinearMap> source = sourceIndexOf(op))
    return layout.mapped(*source, shape);
  unsigned number = operand.getOperandNumber();
  if (const MatrixInstruction *instruction = instructionOf(op, target); instruction && number < 2)
    return operandLayout(*instruction, number ? Side::Right : Side::Left, shape, layout);
  return layout;
}

Bits distantThreads(ReduceOp op, const Layout &source, const Chip &chip) {
  Bits combined = source.threads().then(op.getResultMap()).ignored() & ~source.threads().ignored();
  return chip.hasShuffle ? combined & ~(chip.warpSize - 1) : combined;
}

Layout reducedLayout(ReduceOp op, const Layout &source, const Chip &chip) {
  TileShape shape = shapeOf(op.getResult());
  SmallVector<Bits> threads(source.threads().then(op.getResultMap()).getImages());
  if (op.getPartial())
    for (auto [place, bit] : llvm::enumerate(splitBits(distantThreads(op, source, chip))))
      threads[llvm::Log2_32(bit)] = Bits{1} << place;
  return {shape, LinearMap(threads), unsigned(source.lanes().size())};
}

} // namespace mlir::tile
