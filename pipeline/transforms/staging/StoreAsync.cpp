#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/analysis/Ties.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Target.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/transforms/Passes.h"

namespace mlir::tile {

#define GEN_PASS_DEF_STOREASYNC
#include "pipeline/transforms/Passes.h.inc"

/// The warpgroups' product from which `tile` is computed element by element, or null.
static MmaAsyncOp productBehind(Value tile) {
  llvm::SetVector<Value> sources;
  sources.insert(tile);
  for (size_t next = 0; next < sources.size(); ++next) {
    Value value = sources[next];
    Operation *op = value.getDefiningOp();
    if (auto product = dyn_cast_if_present<MmaAsyncOp>(op))
      return product;
    if (op && isElementwise(op))
      sources.insert_range(llvm::make_filter_range(op->getOperands(), isTile));
    for (const Tie &tie : tiesOf(op ? op : value.getParentBlock()->getParentOp()))
      if (llvm::is_contained(tie.values, value))
        sources.insert_range(
            llvm::map_range(tie.sources, [](OpOperand *use) { return use->get(); }));
  }
  return nullptr;
}

/// Nothing waits for the write to land, and the tensor engine keeps no order with the threads.
static std::optional<std::string> whyOrdered(StoreOp store, GridOp grid) {

  if (store->getParentOfType<LoopLikeOpInterface>())
    return "it stands in a loop";
  bool isEarlier = true;
  WalkResult walk = grid.walk([&](AccessOpInterface other) {
    isEarlier &= other != store;
    return WalkResult(
        failure(other != store && (writesMemory(other) || !isEarlier) &&
                mayOverlap(viewOf(other).getArgument(), viewOf(store).getArgument())));
  });
  return walk.wasInterrupted()
             ? "another write, or a later read, may overlap it; mark its memref llvm.noalias"
             : std::optional<std::string>();
}

static void storeAsync(StoreOp store, GridOp grid, const Target &target, BlockShape block) {
  MmaAsyncOp product = productBehind(store.getValue());
  const MatrixInstruction *instruction =
      product ? target.findInstruction(product.getInstruction()) : nullptr;
  if (!instruction)
    return;
  std::optional<std::string> obstacle = llvm::transformOptional(
      whyNotAsync(store, Engine::Tensor), [](const Cause &x) { return x.text; });
  obstacle = obstacle ? obstacle : whyOrdered(store, grid);
  if (obstacle)
    return void(explain(store) << "slower: not written by the tensor engine; " << *obstacle);

  // Each warp has two boxes of its own rows, so that it fills one while the other is read.
  VectorType tile = store.getTileType();
  unsigned bytes = storageBytes(tile),
           swizzle = std::min(widestSwizzle(tile.getShape(), bytes), warpgroupPanel * bytes);
  auto boxes =
      VectorType::get({instruction->m << block.warpBits, swizzle / bytes}, tile.getElementType());
  ArithBuilder b(store);
  b.setInsertionPoint(grid);
  Value scratch = AllocOp::create(
      b, BufferType::get(boxes, tile.getDimSize(1) * bytes > swizzle ? 2 : 1, swizzle));
  b.setInsertionPointAfter(grid);
  AwaitStoresOp::create(b, scratch);
  b.setInsertionPoint(store);
  StoreAsyncOp::create(b, store.getValue(), store.getMemref(), store.getIndices(), store.getDims(),
                       store.getInBounds(), scratch, instruction->name);
  store.erase();
}

namespace {
struct StoreAsyncPass : impl::StoreAsyncBase<StoreAsyncPass> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    FailureOr<BlockShape> block = blockOf(kernel);
    if (failed(block))
      return signalPassFailure();
    if (!kernel->hasAttr(attr::frugal))
      for (GridOp grid : kernel.getOps<GridOp>())
        grid.walk([&](StoreOp store) { storeAsync(store, grid, *targetOf(kernel), *block); });
  }
};
} // namespace

} // namespace mlir::tile
