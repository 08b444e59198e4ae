// cp.async. A copy reads and lands only at the wait that covers it.
#include "simulator/models/Mbarrier.h"
#include "simulator/models/Models.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::tile::sim {
namespace {

struct Copies : State {
  explicit Copies(Thread &thread) : open{thread.block.cluster.newActor(), 1} {}

  void landUpTo(uint32_t time) {
    for (; !inFlight.empty() && inFlight[0].time <= time; inFlight.pop_front()) {
      const Copy &copy = inFlight[0];
      std::fill(std::copy_n(copy.source, copy.readSize, copy.target), copy.target + copy.size,
                std::byte{0});
    }
  }

  struct Copy {
    uint32_t time, size, readSize;
    std::byte *target;
    const std::byte *source;
  };
  Moment open;
  std::deque<Copy> inFlight;
  std::deque<uint32_t> groups; ///< When each ended that no wait has covered.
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
  Copies &copies = call.thread.state<Copies>();
  copies.groups.push_back(copies.open.time++);
}

void awaitCopies(NVVM::CpAsyncWaitGroupOp op, Call &call) {
  Copies &copies = call.thread.state<Copies>();
  for (; copies.groups.size() > op.getN(); copies.groups.pop_front()) {
    copies.landUpTo(copies.groups[0]);
    call.thread.clock.advanceTo({copies.open.actor, copies.groups[0]});
  }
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
