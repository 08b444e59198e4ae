// cp.async. A copy reads and lands only at the wait that covers it.
#include "simulator/models/Models.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::tile::sim {
namespace {

struct Copies : State {
  explicit Copies(Thread &thread) : open{thread.block.cluster.newActor(), 1} {}

  struct Copy {
    uint32_t group, size, readSize;
    std::byte *target;
    const std::byte *source;
  };
  Moment open;
  std::deque<Copy> inFlight;
};

void copy(NVVM::CpAsyncOp op, Call &call) {
  Thread &thread = call.thread;
  Copies &copies = thread.state<Copies>();
  uint32_t size = op.getSize(), readSize = op.getCpSize() ? call[op.getCpSize()] : size;
  if (readSize > size)
    throw Fault(op, "out of bounds: {0} reads {1} bytes for a copy of {2}", thread.name(), readSize,
                size);
  uint64_t source = call[op.getSrc()], target = call[op.getDst()];
  count(call, false, source, size, readSize);
  count(call, true, target, size, size);
  Access writing{op, &thread, copies.open, Access::Kind::Background, true}, reading = writing;
  reading.writes = false;
  copies.inFlight.push_back(
      {copies.open.time, size, readSize, thread.touch(writing, true, target, size, size),
       readSize ? thread.touch(reading, false, source, readSize, size) : nullptr});
}

void commitCopies(NVVM::CpAsyncCommitGroupOp, Call &call) {
  ++call.thread.state<Copies>().open.time;
}

void awaitCopies(NVVM::CpAsyncWaitGroupOp op, Call &call) {
  Copies &copies = call.thread.state<Copies>();
  uint32_t done = lastGroupDone(copies.open, op.getN());
  for (; !copies.inFlight.empty() && copies.inFlight[0].group <= done;
       copies.inFlight.pop_front()) {
    const Copies::Copy &copy = copies.inFlight[0];
    std::fill(std::copy_n(copy.source, copy.readSize, copy.target), copy.target + copy.size,
              std::byte{0});
  }
  call.thread.clock.advanceTo({copies.open.actor, done});
}

} // namespace

Model findThreadCopyModel(Operation *op) {
  return chooseModel(op, copy, commitCopies, awaitCopies);
}

} // namespace mlir::tile::sim
