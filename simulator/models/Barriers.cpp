// The barriers of a warp, a part of a block, a block and a cluster.
#include "pipeline/ir/Annotations.h"
#include "simulator/models/Models.h"
#include "targets/amd/Waits.h"
#include "targets/nvidia/hopper/Hopper.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"

namespace mlir::tile::sim {
namespace {

/// A barrier at which arriving and waiting are separate.
class Meeting {
public:
  struct Round {
    Clock clock;
    unsigned arrived = 0;
    bool complete = false;
  };

  std::shared_ptr<Round> arrive(Thread &thread, unsigned count) {
    thread.release(current->clock);
    return arriveRelaxed({}, count);
  }
  /// An arrival that brings only what a fence has `released`.
  std::shared_ptr<Round> arriveRelaxed(const Clock &released, unsigned count) {
    current->clock.join(released);
    std::shared_ptr<Round> own = current;
    ++own->arrived;
    completeAt(count);
    return own;
  }
  void completeAt(unsigned count) {
    if (current->arrived && current->arrived >= count)
      std::exchange(current, std::make_shared<Round>())->complete = true;
  }
  static void wait(Thread &thread, const Round &round) {
    thread.waitUntil([&] { return round.complete; });
    thread.clock.join(round.clock);
  }

private:
  std::shared_ptr<Round> current = std::make_shared<Round>();
};

struct NamedBarriers : State {
  explicit NamedBarriers(ThreadBlock &) {}
  std::array<Meeting, 16> byId;
};

template <typename Op>
void named(Op op, Call &call) {
  requireModelled(call, !op->getNumResults(), "a reduction");
  ThreadBlock &block = call.thread.block;
  auto &barriers = block.state<NamedBarriers>().byId;
  uint64_t id = op.getBarrierId() ? call[op.getBarrierId()] : 0;
  if (id >= barriers.size())
    throw Fault(op, "out of bounds: {0} names barrier {1} of {2}", call.thread.name(), id,
                barriers.size());
  auto round = barriers[id].arrive(
      call.thread, op.getNumberOfThreads() ? call[op.getNumberOfThreads()] : block.threads.size());
  if (!isa<NVVM::BarrierArriveOp>(op))
    Meeting::wait(call.thread, *round);
}

/// It does not wait for threads that have ended.
struct ClusterBarrier : State, Meeting {
  explicit ClusterBarrier(Cluster &cluster) : cluster(cluster) {}
  unsigned living() const {
    return cluster.blocks.size() * cluster.blocks[0].threads.size() - cluster.endedThreads;
  }
  const Cluster &cluster;
};
/// The barrier at which a thread has arrived, and has yet to wait.
struct Arrival : State {
  explicit Arrival(Thread &) {}
  Clock initialised; ///< Up to its last fence.mbarrier_init.
  std::shared_ptr<Meeting::Round> round;
};

void arriveInCluster(NVVM::ClusterArriveOp, Call &call) {
  auto &barrier = call.thread.block.cluster.state<ClusterBarrier>();
  call.thread.state<Arrival>().round = barrier.arrive(call.thread, barrier.living());
}

void fenceInitialisations(NVVM::FenceMbarrierInitOp, Call &call) {
  call.thread.release(call.thread.state<Arrival>().initialised);
}

void arriveRelaxed(NVVM::ClusterArriveRelaxedOp, Call &call) {
  auto &barrier = call.thread.block.cluster.state<ClusterBarrier>();
  Arrival &own = call.thread.state<Arrival>();
  own.round = barrier.arriveRelaxed(own.initialised, barrier.living());
}

template <typename Op>
void waitForOthers(Op op, Call &call) {
  auto round = std::move(call.thread.state<Arrival>().round);
  if (!round)
    throw Fault(op, "deadlock: {0} waits at a barrier, and has not arrived", call.thread.name());
  if (auto &barrier = call.thread.block.cluster.state<ClusterBarrier>();
      isa<NVVM::ClusterWaitOp>(op))
    call.thread.waitUntil([&] { return barrier.completeAt(barrier.living()), round->complete; });
  Meeting::wait(call.thread, *round);
}

/// Makes all that any of the threads has done come before all that any will do.
void synchronize(ArrayRef<Call *> calls) {
  Clock all;
  for (Call *own : calls)
    own->thread.release(all);
  for (Call *own : calls)
    own->thread.clock.join(all);
}

template <typename Op>
void syncBlock(Op, Call &call) {
  call.thread.together(call.thread.block.threads.size(), synchronize);
}

void syncWarp(NVVM::SyncWarpOp op, Call &call) {
  requireModelled(call, call[op.getMask()] == ~0U, "a part of the warp");
  call.thread.together(32, synchronize);
}

/// RDNA 4's barrier comes in two halves.
struct SplitBarrier : State, Meeting {
  explicit SplitBarrier(ThreadBlock &) {}
};

void signalBarrier(ROCDL::BarrierSignalOp op, Call &call) {
  requireModelled(call, int32_t(op.getId()) == -1, "a barrier other than the block's");
  ThreadBlock &block = call.thread.block;
  call.thread.state<Arrival>().round =
      block.state<SplitBarrier>().arrive(call.thread, block.threads.size());
}

/// s_barrier counts waves, wherever in the code they are.
void meetAnywhere(ROCDL::SBarrierOp, Call &call) {
  Thread &thread = call.thread;
  thread.together(thread.machine().chip.warpSize, [](ArrayRef<Call *>) {});
  Meeting::wait(thread,
                *thread.block.state<SplitBarrier>().arrive(thread, thread.block.threads.size()));
}

/// In any other kernel, threads at different barriers are a mistake that gpu.barrier forbids.
bool isStaggered(Operation *op) {
  ScheduleAttr schedule = attr::schedule.on(op->getParentOfType<LLVM::LLVMFuncOp>());
  return schedule && !schedule.getRoles().empty() && schedule.getRoles()[0].getGroups() > 1;
}

/// Only one launch is simulated, so none follows that could start.
void orderLaunches(NVVM::GriddepcontrolOp op, Call &call) {
  call.thread.hasAwaitedEarlierLaunch |= op.getKind() == NVVM::GridDepActionKind::wait;
}

/// Registers are not modelled, but the whole warpgroup must ask.
void moveRegisters(NVVM::SetMaxRegisterOp, Call &call) {
  call.thread.together(128, [](ArrayRef<Call *>) {});
}

} // namespace

Model findBarrierModel(Operation *op) {
  if (isa<ROCDL::SBarrierOp>(op) && isStaggered(op))
    return chooseModel(op, meetAnywhere);
  // These of AMD's waits matter only in the final assembly, where LLVM has added its own.
  if (auto text = dyn_cast<LLVM::InlineAsmOp>(op))
    return text.getAsmString() == amd::storeWaitOfRdna3 ? chooseModel(op, ignore<LLVM::InlineAsmOp>)
                                                        : nullptr;
  return chooseModel(
      op, syncBlock<NVVM::Barrier0Op>, named<NVVM::BarrierOp>, named<hopper::BarrierOp>,
      named<NVVM::BarrierArriveOp>, arriveInCluster, fenceInitialisations, arriveRelaxed,
      waitForOthers<NVVM::ClusterWaitOp>, syncBlock<ROCDL::SBarrierOp>, signalBarrier,
      waitForOthers<ROCDL::BarrierWaitOp>, ignore<LLVM::FenceOp>, syncWarp, moveRegisters,
      orderLaunches, ignore<ROCDL::SetPrioOp>, ignore<ROCDL::SchedBarrier>,
      ignore<ROCDL::WaitLoadcntOp>, ignore<ROCDL::WaitStorecntOp>, ignore<ROCDL::WaitDscntOp>);
}

} // namespace mlir::tile::sim
