#include "pipeline/analysis/LayoutRules.h"

#include "pipeline/analysis/Rearrangement.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

Value leadingOperand(Operation *op) {
  if (auto copy = dyn_cast<CopyAsyncOp>(op))
    return copy.getOffsets() ? copy.getOffsets() : copy.getMask();
  return op->hasTrait<FollowsOperand>() || isa<vector::ExtractOp>(op) ? op->getOperand(0) : Value();
}

const MatrixInstruction *instructionOf(Operation *op, const Target &target) {
  auto product = dyn_cast<MultiplyOpInterface>(op);
  StringAttr name = product ? product.getInstructionAttr() : nullptr;
  return name ? target.findInstruction(name) : nullptr;
}

/// Whether the operands' types, and any scales, are such as `instruction` takes.
static bool takesOperandsOf(ProductOpInterface op, const MatrixInstruction &instruction) {
  auto tileOf = [&](unsigned operand) { return tileTypeOf(op->getOperand(operand)); };
  int64_t depth = tileOf(0).getShape().back();
  if (auto product = dyn_cast<MmaOp>(*op))
    depth = product.getDepthFor(instruction);
  else if ((op.getScales().empty() ? 0 : depth / tileOf(3).getDimSize(1)) !=
           instruction.scaleStretch)
    return false;
  return op.getPacked() == instruction.isPacked &&
         instruction.takes(tileOf(0), tileOf(1), tileOf(2), depth, /*areTf32=*/true);
}

LogicalResult checkInstruction(ProductOpInterface op, BlockShape block, const Target &target) {
  const MatrixInstruction *instruction = instructionOf(op, target);
  if (!instruction) {
    auto names =
        llvm::map_range(target.chip.matrixInstructions, [](const auto &one) { return one.name; });
    return op.emitError() << "this product names no instruction of " << target.chip.name
                          << "; it has " << (names.empty() ? "none" : llvm::join(names, ", "))
                          << ", and for a tile.mma with no name the schedule chooses";
  }
  if (!accumulatorLayout(*instruction, shapeOf(op->getResult(0)), block, /*byRows=*/false) ||
      !takesOperandsOf(op, *instruction) ||
      isa<MmaAsyncOp>(op) != (instruction->issuer == Issuer::Warpgroup))
    return op.emitError() << instruction->name << " cannot compute this product with "
                          << block.warps() << " warps";
  for (Side side : {Side::Left, Side::Right})
    if (isa<MmaAsyncOp>(op) && isTile(op->getOperand(unsigned(side))) &&
        !instruction->takesFromThreads(side))
      return op.emitError() << instruction->name << " needs its "
                            << (side == Side::Left ? "left" : "right")
                            << " operand in shared memory";
  return success();
}

Layout layoutOfScales(OpOperand &scales, const MatrixInstruction &instruction, const Layout &sums) {
  Side side = scales.getOperandNumber() == 3 ? Side::Left : Side::Right;
  TileShape shape = shapeOf(scales.get());
  // A thread that applies scales needs those of its own rows and columns, for all of k.
  return cast<MmaOp>(scales.getOwner()).isScaledBy(instruction)
             ? scaleLayout(instruction, side, shape, sums)
             : sums.mapped(operandMap(side, sums.shape(), shape), shape);
}

Layout requiredLayout(OpOperand &operand, const Layout &layout, const Target &target) {
  Operation *op = operand.getOwner();
  TileShape shape = shapeOf(operand.get());
  if (std::optional<LinearMap> source = sourceIndexOf(op))
    return layout.mapped(*source, shape);
  unsigned number = operand.getOperandNumber();
  const MatrixInstruction *instruction = instructionOf(op, target);
  if (instruction && number < 2)
    return operandLayout(*instruction, number ? Side::Right : Side::Left, shape, layout);
  if (isa<MmaOp>(op) && number > 2)
    return layoutOfScales(operand, instruction ? *instruction : multiplyAdd(), layout);
  return layout;
}

Layout slicedLayout(SliceOp op, const Layout &source) {
  return source.mapped(source.shape().mapTo(shapeOf(op)), shapeOf(op));
}

Bits combinedThreads(ReduceOp op, const Layout &source) {
  return source.threads().then(op.getResultMap()).ignored() & ~source.threads().ignored();
}

Bits distantThreads(ReduceOp op, const Layout &source, const Chip &chip) {
  Bits combined = combinedThreads(op, source);
  return chip.hasShuffle ? combined & ~(chip.warpSize - 1) : combined;
}

Bits warpsAlongScan(ScanOp op, const Layout &layout) {
  return LinearMap(layout.warps()).reach() & layout.shape().mask(op.getDim());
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
