// cp.async.
#include "simulator/models/Copies.h"
#include "simulator/models/Mbarrier.h"
#include "simulator/models/Models.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::tile::sim {
namespace {

void copy(NVVM::CpAsyncOp op, Call &call) {
  Thread &thread = call.thread;
  uint32_t size = op.getSize(), readSize = op.getCpSize() ? call[op.getCpSize()] : size;
  if (readSize > size)
    throw Fault(op, "out of bounds: {0} reads {1} bytes for a copy of {2}", thread.name(), readSize,
                size);
  thread.state<Copies>().start(call, call[op.getSrc()], call[op.getDst()], size, readSize, size);
}

void commitCopies(NVVM::CpAsyncCommitGroupOp, Call &call) { call.thread.state<Copies>().commit(); }

void awaitCopies(NVVM::CpAsyncWaitGroupOp op, Call &call) {
  call.thread.state<Copies>().await(call.thread, op.getN());
}

/// The barrier's phase cannot end before all the copies that this thread has started.
void arriveAfterCopies(NVVM::CpAsyncMBarrierArriveOp op, Call &call) {
  requireModelled(call, !op.getNoinc(), "noinc");
  Copies &copies = call.thread.state<Copies>();
  Moment done = copies.open;
  ++copies.open.time;
  Mbarrier::at(call, call[op.getAddr()]).addCopies(call, done, [&copies, done] {
    copies.landUpTo(done.time);
  });
}

} // namespace

Model findThreadCopyModel(Operation *op) {
  return chooseModel(op, copy, commitCopies, awaitCopies, arriveAfterCopies);
}

} // namespace mlir::tile::sim
