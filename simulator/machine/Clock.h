// Vector clocks, which tell whether the program orders two events, whatever order they ran in.
//
// An *actor* is a thread, or a sequence of asynchronous operations that complete in order: one
// thread's groups of copies, the transfers that signal one barrier. Each counts its own time. A
// thread learns of others' times only through barriers and waits.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace mlir::tile::sim {

enum class Memory : uint8_t { Shared, Global };

struct Moment {
  uint32_t actor = 0, time = 0;
};

/// The last group that a wait completes, if it lets the `pending` newest committed groups stay in
/// flight. Groups count from 1, and `open` is the one that is not committed yet. 0 means none.
inline uint32_t lastGroupDone(Moment open, int64_t pending) {
  return uint32_t(std::max<int64_t>(0, int64_t{open.time} - 1 - pending));
}

class Clock {
public:
  bool follows(Moment moment) const { return reaches(seen, moment); }
  /// Whether a proxy fence for that memory lies between as well. Hopper's asynchronous units need
  /// one in order to follow a thread's access.
  bool followsWithFence(Moment moment, Memory memory) const {
    return reaches(fenced[size_t(memory)], moment);
  }

  void advanceTo(Moment moment) {
    seen.resize(std::max<size_t>(seen.size(), moment.actor + 1));
    seen[moment.actor] = std::max(seen[moment.actor], moment.time);
  }
  void fence(Memory memory) { fenced[size_t(memory)] = seen; }

  /// Learns all that `other` knows.
  void join(const Clock &other) { combine(other, raise); }
  /// Forgets all that `other` does not know.
  void meet(const Clock &other) { combine(other, lower); }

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

  void combine(const Clock &other, void (*how)(Times &, const Times &)) {
    how(seen, other.seen);
    for (size_t memory = 0; memory < fenced.size(); ++memory)
      how(fenced[memory], other.fenced[memory]);
  }

  Times seen;
  std::array<Times, 2> fenced;
};

} // namespace mlir::tile::sim
