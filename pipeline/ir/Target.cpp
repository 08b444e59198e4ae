#include "pipeline/ir/Target.h"

#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Schedule.h"

namespace mlir::tile {

const MatrixInstruction *Target::findInstruction(StringRef name) const {
  for (const MatrixInstruction &instruction : chip.matrixInstructions)
    if (instruction.name == name)
      return &instruction;
  return name == multiplyAdd().name ? &multiplyAdd() : nullptr;
}

SmallVector<Value> Target::multiply(ImplicitLocOpBuilder &, const MatrixInstruction &,
                                    const Fragments &) const {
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

std::optional<int64_t> warpsOf(func::FuncOp kernel) {
  ScheduleAttr schedule = scheduleOf(kernel);
  if (schedule && !schedule.getRoles().empty() && schedule.getRoles()[0].getWarps())
    return schedule.getRoles()[0].getWarps();
  return getInteger(kernel, attr::warps);
}

FailureOr<BlockShape> blockOf(func::FuncOp kernel) {
  const Target *target = targetOf(kernel);
  if (!target)
    return failure();
  if (isThreadKernel(kernel))
    return BlockShape{0, 0};
  std::optional<int64_t> warps = warpsOf(kernel);
  if (!warps)
    return kernel.emitError("this kernel has no schedule; run choose-warps before this pass");
  int64_t most = target->chip.maxThreads / target->chip.warpSize;
  if (*warps < 1 || *warps > most)
    return kernel.emitError() << "this kernel asks for " << *warps << " warps, and "
                              << target->chip.name << " has 1 to " << most << " in a block";
  return BlockShape::of(target->chip.warpSize, *warps);
}

BlockShape blockOfRole(Region &role) {
  auto roles = cast<RolesOp>(role.getParentOp());
  RoleAttr own = roles.getRole(role.getRegionNumber());
  return BlockShape::of(targetOf(roles)->chip.warpSize,
                        isOn(own.getOneThread()) ? 1 : *own.getWarps());
}

BlockShape blockAt(Operation *op) {
  Region *role = roleAround(op);
  return role ? blockOfRole(*role) : *blockOf(kernelOf(op));
}

std::array<unsigned, 3> launchedBlockOf(func::FuncOp kernel) {
  if (DenseI32ArrayAttr given = attr::threads.on(kernel))
    return {unsigned(given[0]), unsigned(given[1]), unsigned(given[2])};
  int64_t warps = getInteger(kernel, attr::roleWarps).value_or(warpsOf(kernel).value_or(1));
  return {unsigned(warps) * targetOf(kernel)->chip.warpSize, 1, 1};
}

std::array<unsigned, 3> clusterOf(func::FuncOp kernel) {
  if (DenseI32ArrayAttr given = attr::cluster.on(kernel); given && given.size() == 3)
    return {unsigned(given[0]), unsigned(given[1]), unsigned(given[2])};
  return {1, 1, 1};
}

int64_t residentBlocksOf(func::FuncOp kernel) {
  ScheduleAttr schedule = scheduleOf(kernel);
  return schedule ? schedule.getBlocksPerSm().value_or(1) : 1;
}

int64_t sharedLimitOf(func::FuncOp kernel) {
  int64_t most = targetOf(kernel)->chip.sharedBytes;
  ScheduleAttr schedule = scheduleOf(kernel);
  return std::min<int64_t>(most, schedule ? schedule.getSharedBytes().value_or(most) : most);
}

unsigned startingRegisters(const Chip &chip, unsigned threads, unsigned residentBlocks) {
  int64_t share = std::min(chip.registers / threads / residentBlocks, chip.threadRegisters);
  return llvm::alignDown(share, chip.registerTrade->unit);
}

} // namespace mlir::tile
