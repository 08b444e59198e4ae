// The gpu dialect: ids, the block's barrier, and shuffles.
#include "simulator/models/Models.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile::sim {

static void threadId(gpu::ThreadIdOp op, Call &call) {
  ArrayRef<unsigned> sizes = call.thread.machine().block;
  auto axis = unsigned(op.getDimension());
  call.give(call.thread.number / llvm::product_of(sizes.take_front(axis)) % sizes[axis]);
}

static void blockId(gpu::BlockIdOp op, Call &call) {
  call.give(call.thread.block.position[unsigned(op.getDimension())]);
}

template <typename Op, Extents Machine::*extents>
static void extent(Op op, Call &call) {
  call.give((call.thread.machine().*extents)[unsigned(op.getDimension())]);
}

static void laneId(gpu::LaneIdOp, Call &call) { call.give(call.thread.lane()); }

static void barrier(gpu::BarrierOp, Call &call) {
  call.thread.together(call.thread.block.threads.size(), [](ArrayRef<Call *> calls) {
    Clock all;
    for (Call *one : calls)
      one->thread.release(all);
    for (Call *one : calls)
      one->thread.clock.join(all);
  });
}

/// It moves registers, and orders no memory.
static void shuffle(gpu::ShuffleOp op, Call &call) {
  call.thread.together(call[op.getWidth()], [&](ArrayRef<Call *> lanes) {
    for (auto [lane, own] : llvm::enumerate(lanes)) {
      using enum gpu::ShuffleMode;
      uint32_t offset = (*own)[op.getOffset()];
      size_t source = op.getMode() == XOR    ? lane ^ offset
                      : op.getMode() == UP   ? lane - offset
                      : op.getMode() == DOWN ? lane + offset
                                             : offset;
      bool valid = source < lanes.size();
      own->give((*lanes[valid ? source : lane])[op.getValue()]);
      own->give(valid, 1);
    }
  });
}

static void check(cf::AssertOp op, Call &call) {
  if (!call[op.getArg()])
    throw Fault(op, "{0}, in {1}", op.getMsg(), call.thread.name());
}

Model findThreadModel(Operation *op) {
  return chooseModel(op, threadId, blockId, extent<gpu::GridDimOp, &Machine::grid>,
                     extent<gpu::BlockDimOp, &Machine::block>, laneId, barrier, shuffle, check);
}

} // namespace mlir::tile::sim
