#include "pipeline/Target.h"

#include "pipeline/dialect/Annotations.h"

namespace mlir::tile {

const MatrixInstruction *Target::findInstruction(StringRef name) const {
  for (const MatrixInstruction &instruction : chip.matrixInstructions)
    if (instruction.name == name)
      return &instruction;
  return name == multiplyAdd().name ? &multiplyAdd() : nullptr;
}

SmallVector<Value> Target::multiply(ImplicitLocOpBuilder &, const MatrixInstruction &, ValueRange,
                                    ValueRange, ValueRange) const {
  llvm::report_fatal_error("a chip lists a matrix instruction that its family cannot issue");
}

const Target *targetOf(Operation *op) {
  auto module = isa<ModuleOp>(op) ? cast<ModuleOp>(op) : op->getParentOfType<ModuleOp>();
  auto name = module->getAttrOfType<StringAttr>(attr::target);
  auto *dialect = op->getContext()->getLoadedDialect<TileDialect>();
  const Target *target = name && dialect ? dialect->findTarget(name) : nullptr;
  if (!target)
    op->emitError() << "the module's " << attr::target << " names no known target";
  return target;
}

FailureOr<BlockShape> blockOf(func::FuncOp kernel) {
  const Target *target = targetOf(kernel);
  if (!target)
    return failure();
  std::optional<int64_t> warps = getInteger(kernel, attr::warps);
  if (!warps)
    return kernel.emitError("this kernel has no tile.warps; run choose-warps before this pass");
  int64_t most = target->chip.maxThreads / target->chip.warpSize;
  if (*warps < 1 || *warps > most || !llvm::isPowerOf2_64(*warps))
    return kernel.emitError() << "tile.warps is " << *warps << ", and on " << target->chip.name
                              << " it must be a power of two from 1 to " << most;
  return BlockShape{llvm::Log2_32(target->chip.warpSize), llvm::Log2_64(*warps)};
}

unsigned threadsOf(func::FuncOp kernel) {
  return blockOf(kernel)->threads() +
         getInteger(kernel, attr::producerWarps).value_or(0) * targetOf(kernel)->chip.warpSize;
}

int64_t residentBlocksOf(func::FuncOp kernel) {
  // The driver keeps this much for each block, of which the chip's figure allows for one.
  constexpr int64_t reserved = 1024;
  int64_t fit = (targetOf(kernel)->chip.sharedBytes + reserved) /
                (getInteger(kernel, attr::sharedBytes).value_or(0) + reserved);
  return std::clamp<int64_t>(getInteger(kernel, attr::residentBlocks).value_or(1), 1,
                             std::max<int64_t>(fit, 1));
}

} // namespace mlir::tile
