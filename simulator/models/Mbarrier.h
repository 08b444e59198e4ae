// NVIDIA's barrier objects in shared memory, from the PTX ISA's "mbarrier".
#pragma once

#include "simulator/machine/Cluster.h"

namespace mlir::tile::sim {

/// A phase ends when all its arrivals are in, and as many bytes have landed as were expected. Some
/// thread must see it end before any arrives in the next.
class Mbarrier {
public:
  Mbarrier(uint32_t arrivals, uint32_t actor)
      : arrivals(arrivals), awaited(arrivals), lastTransfer{actor} {}

  /// The barrier at a shared address, which may be another block's.
  static Mbarrier &at(Call &call, uint32_t address);

  void expect(uint32_t bytes) { expectedBytes += bytes; }
  void arrive(Call &call, uint32_t count);
  /// Has the phase's end follow all that `thread` has done.
  void release(Thread &thread) { thread.release(gathering); }
  /// Has it follow work that is complete at `done`.
  void follow(Moment done) { gathering.advanceTo(done); }
  void wait(Thread &thread, bool parity);

  /// When the next transfer that signals this barrier will be complete.
  Moment nextTransfer() const { return {lastTransfer.actor, lastTransfer.time + 1}; }
  /// `land` is called only when a thread waits for a phase that cannot end without it.
  void addTransfer(Call &call, uint32_t bytes, std::function<void()> land);
  /// Likewise for a thread's own copies, which are complete at `done`.
  void addCopies(Call &call, Moment done, std::function<void()> land);

  /// Throws a Fault if a transfer would outlive the block.
  void checkIdle() const;

private:
  void endPhaseIfComplete();

  struct Transfer {
    Operation *op;
    const Thread *thread;
    Moment done;
    uint32_t bytes;
    std::function<void()> land;
  };

  uint32_t arrivals, awaited, phase = 0, phaseSeen = 0;
  int64_t expectedBytes = 0;
  Moment lastTransfer;
  std::deque<Transfer> transfers;
  Clock gathering, ended;
};

} // namespace mlir::tile::sim
