#include "pipeline/ir/Annotations.h"
#include "pipeline/transforms/Passes.h"
#include "pipeline/transforms/explain/LayoutNames.h"

namespace mlir::tile {

#define GEN_PASS_DEF_DRAWLAYOUTS
#include "pipeline/transforms/Passes.h.inc"

namespace {
struct DrawLayoutsPass : impl::DrawLayoutsBase<DrawLayoutsPass> {
  void runOnOperation() override {
    FailureOr<BlockShape> block = blockOf(getOperation());
    if (failed(block))
      return signalPassFailure();
    SmallVector<Layout> drawn;
    getOperation().walk([&](Operation *op) {
      for (Value tile : definedTiles(op)) {
        Attribute given = isa<PinOp>(op) ? cast<PinOp>(op).getLayout() : getLayoutAttribute(tile);
        if (!given)
          continue;
        FailureOr<Layout> layout = readLayout(op, given, shapeOf(tile), *block);
        if (failed(layout))
          return signalPassFailure();
        if (llvm::is_contained(drawn, *layout))
          continue;
        llvm::outs() << tile.getType() << ": " << nameOf(*layout, targetOf(op)->chip) << "\n";
        draw(drawn.emplace_back(*layout), llvm::outs());
      }
    });
  }
};
} // namespace

} // namespace mlir::tile
