#include "pipeline/transforms/pipelining/Products.h"

#include "pipeline/analysis/Buffers.h"
#include "pipeline/ir/Target.h"

namespace mlir::tile {

SmallVector<MmaWaitOp> findDeferrableWaits(scf::ForOp loop, function_ref<bool(AllocOp)> rotates) {
  auto isWritten = [&](Operation *access) {
    return loop->isAncestor(access) && usesBuffer(access, std::mem_fn(&SharedUse::writes));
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

MmaWaitOp joinDeferrableWaits(scf::ForOp loop, function_ref<bool(AllocOp)> rotates) {
  SmallVector<MmaWaitOp> waits = findDeferrableWaits(loop, rotates);
  if (waits.empty() || !llvm::hasNItems(loop.getOps<MmaWaitOp>(), waits.size()))
    return nullptr;
  SmallVector<Value> accs;
  llvm::SetVector<Value> buffers;
  for (MmaWaitOp wait : waits) {
    accs.push_back(wait.getAccs()[0]);
    buffers.insert_range(wait.getBuffers());
  }
  ImplicitLocOpBuilder b(waits.back().getLoc(), waits.back());
  auto joined = MmaWaitOp::create(b, ValueRange(accs).getTypes(), accs, 0, buffers.getArrayRef());
  for (auto [wait, done] : llvm::zip(waits, joined.getResults())) {
    wait.getResult(0).replaceAllUsesWith(done);
    wait.erase();
  }
  return joined;
}

} // namespace mlir::tile
