#include "pipeline/analysis/PartialSums.h"

#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Rearrangement.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tile {

/// The product and all that is computed from it, if that is elementwise and ends in the yield.
static std::optional<llvm::SetVector<Operation *>> chainFrom(MmaOp product) {
  llvm::SetVector<Operation *> chain;
  chain.insert(product);
  for (size_t next = 0; next < chain.size(); ++next)
    for (Operation *user : chain[next]->getUsers()) {
      bool isYield = isa<scf::YieldOp>(user);
      if (user->getBlock() != product->getBlock() || (isYield ? next == 0 : !isElementwise(user)))
        return std::nullopt;
      if (!isYield)
        chain.insert(user);
    }
  return chain;
}

std::optional<PartialSum> PartialSum::match(MmaOp product, const MatrixInstruction &instruction) {
  auto loop = dyn_cast<scf::ForOp>(product->getParentOp());
  bool isPromoted = instruction.promotionDepth && product.getStretch() > instruction.promotionDepth;
  auto isPlain = [&](Operation &op) {
    return &op == product || (onlyReads(&op) && !op.getNumRegions() && !isProduct(&op));
  };
  if (instruction.issuer != Issuer::Warpgroup || instruction.usesTensorMemory || isPromoted ||
      !isZero(product.getAcc()) || !loop || !llvm::all_of(loop.getOps(), isPlain))
    return std::nullopt;
  std::optional<llvm::SetVector<Operation *>> chain = chainFrom(product);
  if (!chain)
    return std::nullopt;

  llvm::SetVector<Value> inputs;
  for (Operation *op : llvm::drop_begin(*chain))
    inputs.insert_range(op->getOperands());
  PartialSum found;
  for (size_t next = 0; next < inputs.size(); ++next) {
    Value input = inputs[next];
    Operation *op = input.getDefiningOp();
    if (!op || chain->contains(op) || matchPattern(op, m_Constant()))
      continue;
    bool isWhole = isTile(input) && shapeOf(input) == shapeOf(product);
    bool follows = op->getBlock() == product->getBlock() && product->isBeforeInBlock(op);
    if (isWhole && isa<vector::BroadcastOp>(op))
      found.scales.push_back(op->getOperand(0));
    else if (isWhole && follows && !isElementwise(op))
      return std::nullopt; // It would take as many registers as the panels save.
    if (follows)
      found.scaling.push_back(op);
    if (follows || (isWhole && isElementwise(op)))
      inputs.insert_range(op->getOperands());
  }
  llvm::sort(found.scaling, [](Operation *x, Operation *y) { return x->isBeforeInBlock(y); });
  return found;
}

} // namespace mlir::tile
