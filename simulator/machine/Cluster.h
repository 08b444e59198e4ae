// The threads that run together: those of one block, or of one cluster of blocks.
//
// Each thread is a fiber. A warp runs until it can go no further before the next one starts, so
// warps are as far apart as the program lets them be.
#pragma once

#include "pipeline/ir/Target.h"
#include "simulator/machine/Call.h"
#include "simulator/machine/Fault.h"
#include "simulator/machine/GlobalMemory.h"
#include "simulator/machine/SharedMemory.h"
#include "simulator/machine/Statistics.h"

#include <deque>
#include <span>

namespace mlir::tile::sim {
class Cluster;
class Fibers;
class ThreadBlock;

using Extents = std::array<unsigned, 3>;

/// Where the vendors' documents leave a choice.
struct Readings {
  /// Whether AMD's buffer instructions count `soffset` in their bounds check.
  bool checksUniformOffset = false;
};

/// What all blocks of a launch have in common.
struct Machine {
  const Chip &chip;
  Readings readings;
  GlobalMemory memory;
  std::optional<Statistics> statistics;
  Extents grid{}, block{}, cluster{};
  uint32_t sharedBytes = 0;
  /// Whether the launch ahead of this one may still be running, and touching any global memory.
  bool startsEarly = false;
  std::span<const char> parameters;
};

/// What a family of models keeps for a thread, a block or a cluster.
struct State {
  virtual ~State() = default;
  /// Called when all threads have returned. May throw a Fault.
  virtual void finish() {}
};

template <typename Owner>
class HasStates {
public:
  /// Made, from its owner, when it is first asked for.
  template <typename T>
  T &state() {
    static const char key = 0;
    std::unique_ptr<State> &found = states[&key];
    if (!found)
      found = std::make_unique<T>(static_cast<Owner &>(*this));
    return static_cast<T &>(*found);
  }
  void finishStates() {
    for (auto &[key, one] : states)
      one->finish();
  }

private:
  llvm::SmallMapVector<const void *, std::unique_ptr<State>, 2> states;
};

class Thread : public HasStates<Thread> {
public:
  Thread(ThreadBlock &block, unsigned number);

  std::string name() const;
  Machine &machine() const;
  unsigned lane() const { return number % machine().chip.warpSize; }

  /// The thread that is running, from which its compiled code calls models.
  static Thread &running();
  void execute(const Site &site, std::byte *frame);

  /// Lets other threads run until `ready` holds.
  void waitUntil(function_ref<bool()> ready);
  using Action = function_ref<void(ArrayRef<Call *>)>;
  /// Waits until the aligned group of `size` threads is at this op. One of them then does `action`
  /// for all.
  void together(unsigned size, Action action) { together(number / size * size, size, action); }
  /// The same for the group that starts at the thread `first`.
  void together(unsigned first, unsigned size, Action action);
  /// The same for the warp's active lanes: those that come here before the warp can go no further.
  /// The others' calls are null.
  void withActiveLanes(Action action);

  /// Adds all that this thread has done or seen to `into`.
  void release(Clock &into);
  /// Whoever follows this knows that the thread has started.
  Moment start() const { return {now.actor, 1}; }
  /// An access that is complete at once.
  Access access(bool writes) const { return {call->op, this, now, Access::Kind::Direct, writes}; }
  /// Makes one, at an address in either space.
  std::byte *touch(bool isShared, uint64_t address, uint32_t size, uint32_t alignment,
                   bool writes) {
    return touch(access(writes), isShared, address, size, alignment);
  }
  /// Starts any kind of access.
  std::byte *touch(const Access &access, bool isShared, uint64_t address, uint32_t size,
                   uint32_t alignment);
  /// Whether these bytes of the host are in its stack, or among the parameters.
  bool owns(uint64_t address, uint32_t size) const;
  void fenceProxies(Memory memory);

  ThreadBlock &block;
  const unsigned number; ///< In its block.
  Clock clock;
  bool hasAwaitedEarlierLaunch = false;

private:
  friend class Cluster;
  void tick();
  /// Does `action` for those of a group that are at this thread's op, and lets them go on.
  void actForGroup(unsigned first, unsigned count, Action action);

  Moment now;
  Call *call = nullptr;
  function_ref<bool()> resumesWhen;
  Action onActiveLanes; ///< While it waits in `withActiveLanes`.
  bool gathering = false, returned = false;
};

class ThreadBlock : public HasStates<ThreadBlock> {
public:
  ThreadBlock(Cluster &cluster, unsigned rank, Extents position);

  /// The address of this block's first byte of shared memory, which any of the cluster may use.
  uint32_t sharedBase() const;

  Cluster &cluster;
  const unsigned rank;
  const Extents position; ///< In the grid.
  SharedMemory shared;
  std::deque<Thread> threads;

private:
  friend class Cluster;
  friend class Thread;
  /// The threads that wait in `together`, by the op and the group's first thread.
  DenseMap<std::pair<Operation *, unsigned>, unsigned> gathered;
  /// Each actor's last access from another block, all of which this block must outlive.
  llvm::MapVector<uint32_t, Access> visits;
};

class Cluster : public HasStates<Cluster> {
public:
  /// `origin` is the position of its first block.
  Cluster(Machine &machine, Fibers &fibers, Extents origin);

  /// Runs `kernel` in every thread, or throws a Fault.
  void run(function_ref<void()> kernel);

  uint32_t newActor() { return actors++; }

  /// The block that holds a shared address, and the offset there.
  std::pair<ThreadBlock &, uint32_t> locate(const Thread &from, uint32_t address);
  /// As SharedMemory::touch, by address.
  std::byte *touchShared(const Access &access, const Clock &start, uint32_t address, uint32_t size,
                         uint32_t alignment);

  Machine &machine;
  std::deque<ThreadBlock> blocks;
  unsigned endedThreads = 0;

private:
  friend class Thread;
  bool step(Thread &thread);
  bool stepWarp(ArrayRef<Thread *> warp);
  Fault describeStandstill();
  static void checkVisits(ThreadBlock &block);

  Fibers &fibers;
  uint32_t actors = 0;
  std::optional<Fault> fault;
};

} // namespace mlir::tile::sim
