#include "pipeline/Passes.h"
#include "pipeline/layout/SharedLayout.h"

namespace mlir::tile {
#define GEN_PASS_DEF_INFERSWIZZLES
#include "pipeline/Passes.h.inc"

namespace {
struct InferSwizzlesPass : impl::InferSwizzlesBase<InferSwizzlesPass> {
  void runOnOperation() override {
    // The swizzle follows from the tile's type, so a ring and its slots get the same one.
    getOperation().walk([](Operation *op) {
      for (Value result : op->getResults()) {
        auto type = dyn_cast<BufferType>(result.getType());
        if (!type || type.getSwizzle())
          continue;
        VectorType tile = type.getTile();
        result.setType(BufferType::get(op->getContext(), tile, type.getSlots(),
                                       widestSwizzle(tile.getShape(), storageBytes(tile))));
      }
    });
  }
};
} // namespace
} // namespace mlir::tile
