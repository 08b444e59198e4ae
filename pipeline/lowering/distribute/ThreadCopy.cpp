#include "pipeline/lowering/distribute/ThreadCopy.h"

#include "pipeline/analysis/Access.h"
#include "pipeline/ir/Words.h"
#include "pipeline/layout/SharedLayout.h"

#include "mlir/IR/Matchers.h"

namespace mlir::tile {

LogicalResult checkCopy(CopyAsyncOp op) {
  BufferType buffer = op.getBuffer().getType();
  auto refuse = [&](StringRef remedy) {
    return op.emitError("the queue's engine cannot make this copy; ")
           << remedy.str() << "; or use tile.load";
  };
  if (op.getToTf32() && op.getEngine() == Engine::Threads)
    return op.emitError("only TMA can round as it copies; use tile.to_tf32");
  if (Obstacle found = whyNotAsync(op, op.getEngine()))
    return refuse(found->text);
  if (buffer.getTransposed())
    return refuse("give it a buffer that is not transposed");
  if (buffer.getFlips() && llvm::any_of(buffer.getFlips().asArrayRef(),
                                        [](int64_t flip) { return flip % maxAccessBytes; }))
    return refuse("give it a buffer whose flips are multiples of 16");
  if (op.getEngine() == Engine::Tensor && buffer.getTile().getRank() > 1 &&
      !buffer.getSwizzle().value_or(0))
    return refuse("give it a swizzled buffer");
  if (op.getEngine() == Engine::Threads && targetOf(op)->chip.threadCopies.areByWarps &&
      buffer.getStored() != buffer.getTile())
    return refuse("give it a whole buffer, and not a part");
  return success();
}

ThreadCopy::ThreadCopy(CopyAsyncOp op, Distributor &d, const Layout &layout)
    : op(op), b(d.b), layout(layout), from(d, op, layout),
      to(d, d.bufferOf(op.getBuffer()), op.getBuffer().getType().getOffsets(), layout.threads()),
      inTile(d, layout), owner(d.isOwner(layout)) {}

void ThreadCopy::inWholeRuns(ArrayRef<Bits> runs, function_ref<void(Bits)> start) {
  Value whole = runBytes() < minThreadCopyBytes ? b.boolean(false) : from.runsAreWhole();
  OpBuilder::InsertionGuard restore(b);
  if (whole) {
    auto branch = scf::IfOp::create(b, whole, /*withElseRegion=*/true);
    b.setInsertionPoint(branch.elseYield());
    for (Bits first : runs)
      moveByElements(first);
    if (matchPattern(whole, m_Zero()))
      return;
    b.setInsertionPoint(branch.thenYield());
  }
  llvm::for_each(runs, start);
}

void ThreadCopy::ifOwned(Bits first, function_ref<void()> build) {
  OpBuilder::InsertionGuard restore(b);
  if (Value guard = b.both(owner, inTile.contains(first)))
    b.setInsertionPoint(scf::IfOp::create(b, guard).thenYield());
  build();
}

void ThreadCopy::moveByElements(Bits first) {
  SmallVector<Type> types = wordTypes(op.getTileType().getElementType(), 1);
  for (Bits number = 0; number < runElements(); ++number) {
    Bits index = first ^ from.run(number);
    Value guard = from.guard(index);
    SmallVector<Value> zeros(guard ? types.size() : 0, b.constant(types[0], 0));
    auto element = simt::LoadOp::create(b, types, from.address(index), guard, zeros);
    simt::StoreOp::create(b, to.address(index), b.both(owner, inTile.contains(index)),
                          element.getWords());
  }
}

} // namespace mlir::tile
