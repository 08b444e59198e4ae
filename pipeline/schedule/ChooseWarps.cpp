#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Target.h"
#include "pipeline/schedule/Passes.h"

#include <bit>

namespace mlir::tile {
#define GEN_PASS_DEF_CHOOSEWARPS
#include "pipeline/schedule/Passes.h.inc"

// What one thread should hold of the largest tile. An accumulator may fill half of the registers,
// and a block needs four warps before it can use all of a processor's matrix units.
constexpr int64_t elementsPerThread = 16;
constexpr int64_t mostAccumulatorsPerThread = 128;
constexpr int64_t leastAccumulatorsPerThread = 8;
constexpr int64_t matrixUnits = 4;
constexpr int64_t usualMostWarps = 8;

namespace {
struct ChooseWarpsPass : impl::ChooseWarpsBase<ChooseWarpsPass> {
  void runOnTileKernel() override {
    func::FuncOp kernel = getOperation();
    const Target *target = targetOf(kernel);
    if (!target)
      return signalPassFailure();
    if (kernel->hasAttr(attr::warps))
      return;

    int64_t largest = 1, accumulators = 0;
    kernel.walk([&](Operation *op) {
      for (Value tile : definedTiles(op))
        largest = std::max(largest, shapeOf(tile).elements());
      if (auto access = dyn_cast<AccessOpInterface>(op))
        largest = std::max(largest, access.getTileType().getNumElements());
      if (isa<MmaOp, MmaAsyncOp>(op))
        accumulators += shapeOf(op->getResult(0)).elements();
    });

    const Chip &chip = target->chip;
    auto warpsFor = [&](int64_t elements, int64_t perThread) {
      return int64_t(
          std::bit_ceil(uint64_t(llvm::divideCeil(elements, perThread * chip.warpSize))));
    };
    int64_t warps = accumulators
                        ? std::min(matrixUnits, warpsFor(accumulators, leastAccumulatorsPerThread))
                        : std::min(usualMostWarps, warpsFor(largest, elementsPerThread));
    warps = std::max(warps, warpsFor(largest, accumulators ? mostAccumulatorsPerThread : 32));
    warps = std::max(warps,
                     std::min(usualMostWarps, warpsFor(accumulators, mostAccumulatorsPerThread)));
    setInteger(kernel, attr::warps, std::min<int64_t>(warps, chip.maxThreads / chip.warpSize));
  }
};
} // namespace
} // namespace mlir::tile
