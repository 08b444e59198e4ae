#include "pipeline/analysis/UnrolledSize.h"

#include "pipeline/analysis/Dependences.h"
#include "pipeline/ir/Annotations.h"

namespace mlir::tile {

LogicalResult checkUnrolledSize(func::FuncOp kernel, BlockShape block,
                                function_ref<int64_t(Operation *)> growth) {
  constexpr int64_t mostOps = 500'000;
  auto registersOf = [&](Value x) {
    return isTile(x) ? llvm::divideCeilSigned(shapeOf(x).elements(), int64_t{block.threads()}) : 1;
  };
  int64_t total = 0, largest = 0;
  Operation *worst = kernel;
  kernel.walk([&](Operation *op) {
    int64_t ops = 1;
    for (Value x : llvm::concat<Value>(ValueRange(op->getOperands()), ValueRange(op->getResults())))
      ops = std::max(ops, registersOf(x));
    // A thread picks from its own registers by comparing with each.
    if (auto take = dyn_cast<TakeOp>(op);
        take && llvm::any_of(sourcesOf(take.getPlaces()), llvm::IsaPred<BlockArgument>))
      ops = registersOf(take) * registersOf(take.getSource());
    ops *= growth ? growth(op) : 1;
    total += ops;
    if (ops > largest && sourcePosition(op->getLoc()))
      largest = ops, worst = op;
  });
  if (total <= mostOps)
    return success();
  return (kernel.emitError() << "this kernel unrolls to about " << total
                             << " ops in each thread, and the limit is " << mostOps
                             << "; use smaller tiles, or a loop for what repeats")
             .attachNote(worst->getLoc())
         << "this op alone makes " << largest;
}

} // namespace mlir::tile
