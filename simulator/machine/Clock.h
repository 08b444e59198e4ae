// Vector clocks, which tell whether the program orders two events, whatever order they ran in.
//
// An *actor* is a thread, or a sequence of asynchronous operations that complete in order: one
// thread's groups of copies, the transfers that signal one barrier. Each counts its own time. A
// thread learns of others' times only through barriers and waits.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace mlir::tile::sim {

struct Moment {
  uint32_t actor = 0, time = 0;
};

class Clock {
public:
  bool follows(Moment moment) const { return reaches(seen, moment); }
  /// Whether a proxy fence lies between as well, which Hopper's asynchronous units need in order to
  /// see a thread's writes.
  bool followsWithFence(Moment moment) const { return reaches(fenced, moment); }

  void advanceTo(Moment moment) {
    seen.resize(std::max<size_t>(seen.size(), moment.actor + 1));
    seen[moment.actor] = std::max(seen[moment.actor], moment.time);
  }
  void fence() { fenced = seen; }

  /// Learns all that `other` knows.
  void join(const Clock &other) { raise(seen, other.seen), raise(fenced, other.fenced); }
  /// Forgets all that `other` does not know.
  void meet(const Clock &other) { lower(seen, other.seen), lower(fenced, other.fenced); }

private:
  using Times = std::vector<uint32_t>;

  static bool reaches(const Times &times, Moment moment) {
    return moment.actor < times.size() && times[moment.actor] >= moment.time;
  }
  static void raise(Times &times, const Times &other) {
    times.resize(std::max(times.size(), other.size()));
    std::transform(other.begin(), other.end(), times.begin(), times.begin(), std::ranges::max);
  }
  static void lower(Times &times, const Times &other) {
    times.resize(std::min(times.size(), other.size()));
    std::transform(times.begin(), times.end(), other.begin(), times.begin(), std::ranges::min);
  }

  Times seen, fenced;
};

} // namespace mlir::tile::sim
