#include "pipeline/schedule/variants/SmallIndices.h"

#include "pipeline/analysis/Dependences.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/schedule/variants/Spans.h"

namespace mlir::tile {

/// `normalize` gives a grid the axes that its points are divided into, for the launches whose
/// count agrees with them. The others have no simple bounds.
static void assumeRegularGrid(GridOp grid, Spans &spans) {
  auto isInGrid = [&](Operation *op) { return grid->isProperAncestor(op); };
  for (unsigned axis : llvm::seq(grid.getCounts().size())) {
    auto count = grid.getCounts()[axis].getDefiningOp<arith::SelectOp>();
    if (!count || llvm::none_of(count.getCondition().getUsers(), isInGrid))
      continue;
    Value agrees = count.getCondition();
    spans.require(agrees);
    for (Operation *user : agrees.getUsers())
      if (auto choice = dyn_cast<arith::SelectOp>(user); choice && choice.getCondition() == agrees)
        choice.replaceAllUsesWith(choice.getTrueValue());
  }
}

void assumeSmallIndices(func::FuncOp kernel) {
  GridOp grid = gridOf(kernel);
  Spans spans(grid, Spans::Narrow);
  assumeRegularGrid(grid, spans);
  SmallVector<Value> addresses, masks;
  grid.walk([&](AccessOpInterface access) {
    addresses.append({access.getMemref(), access.getOffsets()});
    masks.push_back(access.getMask());
  });
  llvm::erase(addresses, Value()), llvm::erase(masks, Value());
  // An argument that only a mask reads, such as a window's length, is often -1.
  for (Value source : sourcesOf(addresses))
    if (llvm::is_contained(kernel.getArguments(), source) && !gridAxisOf(source) &&
        source.getType().isIntOrIndex() && bitWidthOf(source.getType()) >= 32)
      spans.require(spans.b.le(0, source));
  addresses.append(masks);
  spans.bound(addresses);
}

} // namespace mlir::tile
