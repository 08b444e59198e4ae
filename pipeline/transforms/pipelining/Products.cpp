#include "pipeline/transforms/pipelining/Products.h"

#include "pipeline/analysis/Buffers.h"
#include "pipeline/ir/Target.h"

namespace mlir::tile {

SmallVector<MmaWaitOp> findDeferrableWaits(scf::ForOp loop, function_ref<bool(AllocOp)> rotates) {
  auto isWritten = [&](Operation *access) {
    return loop->isAncestor(access) && isa<StoreSharedOp, CopyAsyncOp, ReceiveOp>(access);
  };
  auto staysPut = [&](Value operand) {
    return isBuffer(operand) && llvm::all_of(allocationsOf(operand), [&](AllocOp alloc) {
             return rotates(alloc) || llvm::none_of(accessesOf(alloc), isWritten);
           });
  };
  // A product whose partial sums are promoted has waited for them already.
  auto runsOn = [](MmaAsyncOp product) {
    const MatrixInstruction *one = targetOf(product)->findInstruction(product.getInstruction());
    return one && !one->promotionDepth;
  };
  SmallVector<MmaWaitOp> waits;
  for (MmaWaitOp wait : loop.getOps<MmaWaitOp>()) {
    auto product =
        wait.getAccs().size() == 1 ? wait.getAccs()[0].getDefiningOp<MmaAsyncOp>() : nullptr;
    auto carried = product ? dyn_cast<BlockArgument>(product.getAcc()) : nullptr;
    if (carried && carried.getOwner() == loop.getBody() && carried.hasOneUse() &&
        wait->hasOneUse() && loop.getTiedLoopYieldedValue(carried)->get() == wait.getResult(0) &&
        staysPut(product.getA()) && staysPut(product.getB()) && runsOn(product))
      waits.push_back(wait);
  }
  return waits;
}

} // namespace mlir::tile
