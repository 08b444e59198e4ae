// The copies to shared memory that one thread has in flight. A copy reads and lands only at the
// wait that covers it.
#pragma once

#include "simulator/models/Models.h"

namespace mlir::tile::sim {

class Copies : public State {
public:
  explicit Copies(Thread &thread) : open{thread.block.cluster.newActor(), 1} {}

  /// What it does not read of `size` bytes, it fills with zeros.
  void start(const Call &call, uint64_t source, uint64_t target, uint32_t size, uint32_t readSize,
             uint32_t alignment) {
    Thread &thread = call.thread;
    count(call, false, source, size, readSize);
    count(call, true, target, size, size);
    Access writing{call.op, &thread, open, Access::Kind::Background, true}, reading = writing;
    reading.writes = false;
    inFlight.push_back(
        {open.time, size, readSize, thread.touch(writing, true, target, size, alignment),
         readSize ? thread.touch(reading, false, source, readSize, alignment) : nullptr});
  }

  void commit() { groups.push_back(open.time++); }

  /// Finishes all groups but the last `left`.
  void await(Thread &thread, size_t left) {
    for (; groups.size() > left; groups.pop_front()) {
      landUpTo(groups[0]);
      thread.clock.advanceTo({open.actor, groups[0]});
    }
  }

  void landUpTo(uint32_t time) {
    for (; !inFlight.empty() && inFlight[0].time <= time; inFlight.pop_front()) {
      const Copy &copy = inFlight[0];
      std::fill(std::copy_n(copy.source, copy.readSize, copy.target), copy.target + copy.size,
                std::byte{0});
    }
  }

  Moment open; ///< That of the copies which no group has yet.

private:
  struct Copy {
    uint32_t time, size, readSize;
    std::byte *target;
    const std::byte *source;
  };
  std::deque<Copy> inFlight;
  std::deque<uint32_t> groups; ///< When each ended that no wait has covered.
};

} // namespace mlir::tile::sim
