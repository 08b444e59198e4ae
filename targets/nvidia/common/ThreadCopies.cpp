// cp.async: copies to shared memory that every thread makes in the background.
#include "pipeline/analysis/Access.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/lowering/distribute/Addressing.h"
#include "targets/nvidia/common/Rules.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile::nvidia {

LogicalResult checkCopy(CopyAsyncOp op) {
  BufferType buffer = op.getBuffer().getType();
  auto refuse = [&](StringRef remedy) {
    return op.emitError("the queue's engine cannot make this copy; ")
           << remedy.str() << "; or use tile.load";
  };
  if (Obstacle found = whyNotAsync(op, op.getEngine()))
    return refuse(found->text);
  if (buffer.getTransposed())
    return refuse("give it a buffer that is not transposed");
  if (op.getEngine() == Engine::Tensor && !buffer.getSwizzle().value_or(0))
    return refuse("give it a swizzled buffer");
  return success();
}

LogicalResult copyByThreads(CopyAsyncOp op, Distributor &d) {
  if (failed(checkCopy(op)))
    return failure();
  ArithBuilder &b = d.b;
  unsigned run = alignedRun(op), bytes = storageBytes(op.getTileType()), dim = *contiguousDim(op);
  Layout layout = coalescedLayout(op, d.block, run);
  GlobalAddressing from(d, op, layout);
  SharedAddressing to(d, d.bufferOf(op.getBuffer()), op.getBuffer().getType().getOffsets(),
                      layout.threads());
  Bounds inTile(d, layout);
  Value owner = d.isOwner(layout);
  for (Bits first : layout.registers(from.run.reach())) {
    // What the copy does not read, it fills with zeros.
    Value readBytes = b.mul(b.clamp(from.bounds.roomAlong(first, dim), 0, run), bytes);
    if (Value inside = from.bounds.containsAcross(first, dim))
      readBytes = b.select(inside, readBytes, 0);
    Value source = from.address(first), target = to.address(first);
    OpBuilder::InsertionGuard restore(b);
    if (Value guard = b.both(owner, inTile.contains(first)))
      b.setInsertionPoint(scf::IfOp::create(b, guard).thenYield());
    auto cache = run * bytes == maxAccessBytes ? NVVM::LoadCacheModifierKind::CG
                                               : NVVM::LoadCacheModifierKind::CA;
    NVVM::CpAsyncOp::create(b, target, source, run * bytes, cache, readBytes);
  }
  return success();
}

void signalThreadCopies(CommitOp, Distributor &d) { NVVM::CpAsyncCommitGroupOp::create(d.b); }

void signalThreadCopies(AwaitOp op, Distributor &d) {
  NVVM::CpAsyncWaitGroupOp::create(d.b, op.getPending());
}

} // namespace mlir::tile::nvidia
