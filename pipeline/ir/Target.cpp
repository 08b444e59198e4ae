#include "pipeline/ir/Target.h"

#include "pipeline/ir/Annotations.h"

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
  if (isThreadKernel(kernel))
    return BlockShape{0, 0};
  std::optional<int64_t> warps = getInteger(kernel, attr::warps);
  if (!warps)
    return kernel.emitError("this kernel has no tile.warps; run choose-warps before this pass");
  int64_t most = target->chip.maxThreads / target->chip.warpSize;
  if (*warps < 1 || *warps > most || !llvm::isPowerOf2_64(*warps))
    return kernel.emitError() << "tile.warps is " << *warps << ", and on " << target->chip.name
                              << " it must be a power of two from 1 to " << most;
  return BlockShape{llvm::Log2_32(target->chip.warpSize), llvm::Log2_64(*warps)};
}

std::array<unsigned, 3> launchedBlockOf(func::FuncOp kernel) {
  if (auto given = kernel->getAttrOfType<DenseI32ArrayAttr>(attr::threads))
    return {unsigned(given[0]), unsigned(given[1]), unsigned(given[2])};
  int64_t warps = getInteger(kernel, attr::warps).value_or(1) +
                  getInteger(kernel, attr::producerWarps).value_or(0);
  return {unsigned(warps) * targetOf(kernel)->chip.warpSize, 1, 1};
}

std::array<unsigned, 3> clusterOf(func::FuncOp kernel) {
  if (auto given = kernel->getAttrOfType<DenseI32ArrayAttr>(attr::cluster))
    return {unsigned(given[0]), unsigned(given[1]), unsigned(given[2])};
  return {unsigned(getInteger(kernel, attr::cluster).value_or(1)), 1, 1};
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
