#include "targets/nvidia/blackwell/Sums.h"

#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/ir/Annotations.h"

#include "mlir/IR/Matchers.h"

namespace mlir::tile::nvidia {

blackwell::CellsType cellsFor(Value matrix, const MatrixInstruction &instruction) {
  return blackwell::CellsType::get(matrix.getContext(), tileTypeOf(matrix), instruction.groupRows,
                                   instruction.isSwapped, 1);
}

Layout layoutOfSums(MmaAsyncOp product) {
  return *accumulatorLayout(*instructionOf(product, *targetOf(product)), shapeOf(product),
                            blockAt(product), /*byRows=*/true);
}

Value allocateCells(ArithBuilder &b, blackwell::CellsType type) {
  func::FuncOp kernel = kernelOf(b.getInsertionBlock()->getParentOp());
  blackwell::MemoryOp memory = blackwell::memoryOf(kernel);
  if (!memory) {
    // It comes after the barriers, whose set-up need not wait for an earlier launch.
    Operation *place = &kernel.front().front();
    for (Operation &op : kernel.front()) {
      if (isa<QueueOp, ChannelOp>(op))
        place = op.getNextNode();
      else if (op.getNumRegions() || !isMemoryEffectFree(&op))
        break;
    }
    ArithBuilder top(place);
    memory = blackwell::MemoryOp::create(top, kernel.getLoc());
  }
  return blackwell::AllocOp::create(b, type, memory, nullptr);
}

Value loadSums(ArithBuilder &b, Value cells, const Layout &layout, Value filled, Value otherwise) {
  VectorType tile = cast<blackwell::CellsType>(cells.getType()).getTile();
  auto load = [&]() -> Value {
    return blackwell::LoadOp::create(b, tile, cells, toAttribute(b.getContext(), layout));
  };
  return matchPattern(filled, m_One()) ? load()
                                       : b.branch(filled, tile, load, [&] { return otherwise; });
}

} // namespace mlir::tile::nvidia
