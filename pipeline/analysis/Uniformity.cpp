// Which values of per-thread code may differ between the threads of a block.
#include "pipeline/analysis/Integers.h"
#include "pipeline/ir/Simt.h"
#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// Whether `op` gives all threads the same results for the same operands.
static bool isThreadBlind(Operation *op) {
  if (auto memory = dyn_cast<MemoryOp>(op))
    return memory.getSpace() != Space::Private;
  return isa<gpu::BlockIdOp, gpu::GridDimOp, gpu::BlockDimOp, gpu::ClusterIdOp,
             gpu::ClusterBlockIdOp, gpu::ClusterDimBlocksOp>(op) ||
         (!isa<simt::AtomicOp, simt::CompareExchangeOp, simt::PrivateMemoryOp, memref::AtomicRMWOp,
               memref::GenericAtomicRMWOp>(op) &&
          llvm::is_contained(
              {"affine", "arith", "index", "math", "memref", "scf", "simt", "tile", "ub", "vector"},
              op->getName().getDialectNamespace()));
}

namespace {
/// Follows the values that depend on the thread forward, through data and through control.
class Divergence {
public:
  explicit Divergence(Operation *kernel);

  DenseSet<Value> varying;

private:
  void markVarying(ValueRange values);
  void passOn(OpOperand &use);

  SmallVector<Value> pending;
};
} // namespace

Divergence::Divergence(Operation *kernel) {
  kernel->walk([&](Operation *op) {
    if (!isThreadBlind(op))
      markVarying(op->getResults());
  });
  while (!pending.empty())
    for (OpOperand &use : pending.pop_back_val().getUses())
      passOn(use);
}

void Divergence::markVarying(ValueRange values) {
  for (Value value : values)
    if (varying.insert(value).second)
      pending.push_back(value);
}

void Divergence::passOn(OpOperand &use) {
  Operation *user = use.getOwner();
  Operation *op = user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user;
  auto loop = dyn_cast<scf::ForOp>(op);
  int64_t carried =
      int64_t{use.getOperandNumber()} - (user == loop ? loop.getNumControlOperands() : 0);
  if (loop && carried >= 0)
    return markVarying({loop.getResult(carried), loop.getRegionIterArg(carried)});
  // Threads that leave a loop at different times differ afterwards, but agree while they are in it.
  if (loop) {
    markVarying(loop.getResults());
    return markVarying(&use == &loop.getUpperBoundMutable()
                           ? ValueRange()
                           : ValueRange(loop.getBody()->getArguments().take_front()));
  }
  if (isa<scf::IfOp, scf::IndexSwitchOp>(op) && user != op)
    return markVarying(op->getResult(use.getOperandNumber()));
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    for (auto [number, result] : llvm::enumerate(branch.getResults()))
      if (branch.thenYield().getOperand(number) != branch.elseYield().getOperand(number))
        markVarying(result);
    return;
  }
  if (auto repeat = dyn_cast<scf::WhileOp>(op)) {
    unsigned number = use.getOperandNumber();
    if (!isa<scf::ConditionOp>(user))
      return markVarying(repeat.getBeforeArguments()[number]);
    return number
               ? markVarying({repeat.getResult(number - 1), repeat.getAfterArguments()[number - 1]})
               : markVarying(repeat.getResults());
  }
  markVarying(op->getResults());
  for (Region &region : op->getRegions())
    markVarying(region.getArguments());
}

bool IntegerAnalysis::isUniform(Value value) {
  if (!varying)
    varying = Divergence(value.getParentRegion()->getParentOfType<func::FuncOp>()).varying;
  return !varying->contains(value);
}

} // namespace mlir::tile
