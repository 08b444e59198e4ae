// Copies by TMA, which one thread starts.
//
// A tensor queue is an mbarrier for each slot. A copy adds its bytes to what the barrier expects, a
// commit is the one arrival that it waits for, and each thread keeps a bit of phase for each slot.
#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/analysis/SharedMemory.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/ir/Simt.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/lowering/distribute/Addressing.h"
#include "pipeline/lowering/distribute/ThreadCopy.h"
#include "targets/nvidia/hopper/Rules.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::tile::nvidia {

/// How long one try of a wait may sleep, in nanoseconds.
constexpr int64_t waitLimit = 10'000'000;

Type clusterPointer(MLIRContext *context) {
  return LLVM::LLVMPointerType::get(context, unsigned(NVVM::NVVMMemorySpace::SharedCluster));
}

Value barrierOf(Distributor &d, Value signals, Value slot, Signal signal) {
  Operation *op = signals.getDefiningOp();
  int64_t skipped = signal == Signal::Released
                        ? mbarrierBytes * cast<ChannelType>(signals.getType()).getSlots()
                        : 0;
  return d.sharedAddress(d.b.add(d.b.mul(slot, mbarrierBytes), *byteOffsetOf(op) + skipped));
}

void awaitPhase(Distributor &d, Value barrier, Value parity) {
  NVVM::MBarrierTryWaitParityOp::create(d.b, barrier, parity, d.b.i32(waitLimit));
}

/// One barrier, after the last of a run of queues and channels, lets all threads see them.
static void publishBarriers(Operation *op, Distributor &d) {
  for (Operation *next = op->getNextNode(); isa<QueueOp, ChannelOp>(next);
       next = next->getNextNode())
    if (bytesOf(next))
      return;
  d.inFirstThread([&] { NVVM::FenceMbarrierInitOp::create(d.b); });
  if (!op->getParentOp()->hasAttr(attr::cluster))
    return d.barrier();
  NVVM::ClusterArriveOp::create(d.b, d.b.getUnitAttr());
  NVVM::ClusterWaitOp::create(d.b, d.b.getUnitAttr());
}

void setUpBarriers(Distributor &d, Value signals, unsigned slots, Arrivals arrivals,
                   TypeRange state) {
  ArithBuilder &b = d.b;
  d.setHandle(signals, llvm::map_to_vector(state, [&](Type word) {
                Value variable = LLVM::AllocaOp::create(
                    b, LLVM::LLVMPointerType::get(b.getContext()), word, b.i32(1));
                LLVM::StoreOp::create(b, b.constant(word, 0), variable);
                return variable;
              }));
  d.inFirstThread([&] {
    for (unsigned slot = 0; slot < slots; ++slot)
      for (auto [signal, count] :
           {std::pair(Signal::Filled, arrivals.fill), {Signal::Released, arrivals.release}})
        if (count) {
          Value barrier = barrierOf(d, signals, b.i32(slot), signal);
          NVVM::MBarrierInitOp::create(b, barrier, b.i32(count), Value());
        }
  });
  publishBarriers(signals.getDefiningOp(), d);
}

LogicalResult distributeOp(QueueOp op, Distributor &d) {
  unsigned slots = op.getType().getSlots();
  if (slots > 64)
    return op.emitError() << d.target.chip.name << " has no tensor queue of this size";
  setUpBarriers(d, op, slots, {.fill = 1}, d.b.getIntegerType(slots > 32 ? 64 : 32));
  return success();
}

TensorWindow::TensorWindow(Distributor &d, AccessOpInterface access, const TileShape &box,
                           unsigned swizzle)
    : b(d.b), rowDim(access.getDims()[0]) {
  ViewOp view = viewOf(access);
  SmallVector<int64_t> sizes(view.getSizes().size(), 1);
  sizes[rowDim] = box.size(0);
  sizes.back() = box.size(1);
  // Where the launcher cannot know the view's end, the map has its argument's.
  ViewOp mapped = view;
  if (!llvm::all_of(view.getSizes(), isKnownAtLaunch)) {
    SmallVector<Value> ends = view.getSizes();
    for (auto [dim, end] : llvm::enumerate(ends))
      if (std::optional<int64_t> own = uncroppedDim(view, dim); own && !isKnownAtLaunch(end))
        end = SizeOp::create(b, view.getArgument(), *own);
    mapped = cast<ViewOp>(b.clone(*view));
    mapped.getSizesMutable().assign(ends);
  }
  auto copy = dyn_cast<CopyAsyncOp>(*access);
  map = TensorMapOp::create(b, mapped, sizes, swizzle, writesMemory(access),
                            copy && copy.getToTf32());
  // An index past the end may not fit in 32 bits, and the map of an empty tensor has size 1.
  for (auto [index, size] : llvm::zip(access.getIndices(), view.getSizes())) {
    Value inside = b.lt(index, size);
    exists = b.both(exists, inside);
    start.push_back(b.select(inside, b.convert(index, b.getI32Type()), -(1 << 30)));
  }
}

SmallVector<Value> TensorWindow::at(Term row, Term column) {
  SmallVector<Value> coordinates = start;
  coordinates[rowDim] = b.add(start[rowDim], row);
  coordinates.back() = b.add(start.back(), column);
  std::ranges::reverse(coordinates);
  return coordinates;
}

/// Has the first block of a pair expect the bytes of both, and gives its barrier. The copy's op
/// takes that only as an address of this block's own.
static Value expectInPair(ArithBuilder &b, Value barrier, int64_t bytes) {
  auto isFirst = scf::IfOp::create(b, b.eq(rankInPair(b), 0));
  b.setInsertionPoint(isFirst.thenYield());
  NVVM::MBarrierExpectTxOp::create(b, barrier, b.i32(pairedBlocks * bytes));
  b.setInsertionPointAfter(isFirst);
  Value bits = LLVM::PtrToIntOp::create(b, b.getI32Type(), addressInBlock(b, barrier, b.i32(0)));
  return LLVM::IntToPtrOp::create(b, barrier.getType(), bits);
}

/// One box for each panel, and for each 256 rows. The blocks that share a copy take alternate
/// boxes.
static void copyByTensorEngine(CopyAsyncOp op, Distributor &d, CopyReach reach) {
  ArithBuilder &b = d.b;
  BufferType buffer = op.getBuffer().getType();
  bool isRow = buffer.getTile().getRank() == 1;
  TileShape shape =
      isRow ? TileShape({1, buffer.getTile().getNumElements()}) : buffer.getTile().getShape();
  unsigned bytes = storageBytes(buffer.getTile()), swizzle = *buffer.getSwizzle();
  int64_t blocks = op.getMulticast() ? cast<ChannelType>(op.getQueue().getType()).getBlocks() : 1;
  int64_t boxColumns = isRow ? shape.size(1) : swizzle / bytes,
          rows = shape.size(0) / (shape.size(1) / boxColumns % blocks ? blocks : 1);
  int64_t boxRows = rows <= maxBoxSize ? rows : std::min(maxBoxSize, rows & -rows);
  TensorWindow window(d, op, TileShape({boxRows, boxColumns}), swizzle);

  auto copyBoxes = [&](Value barrier, Value blockMask, int64_t first, int64_t step) {
    int64_t panels = shape.size(1) / boxColumns;
    for (int64_t box = first; box < shape.size(0) / boxRows * panels; box += step) {
      int64_t row = box / panels * boxRows, column = box % panels * boxColumns;
      Value target = d.sharedAddress(b.add(
          d.handleOf(op.getBuffer()), buffer.getOffsets()(shape.indexOf({row, column})) * bytes));
      if (reach != CopyReach::Block)
        target = LLVM::AddrSpaceCastOp::create(b, clusterPointer(b.getContext()), target);
      auto copy = NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp::create(
          b, target, window.map, window.at(row, column), barrier, {}, blockMask, {},
          NVVM::TMALoadMode::TILE, /*isCTAOnly=*/reach == CopyReach::Block, {}, {});
      if (reach == CopyReach::Pair)
        copy.setGroup(NVVM::CTAGroupKind::CTA_2);
    }
  };
  d.inFirstThread([&] {
    OpBuilder::InsertionGuard restore(b);
    fenceBeforeCopy(op, d);
    Value barrier = barrierOf(d, op.getQueue(), op.getSlot());
    if (reach == CopyReach::Pair)
      barrier = expectInPair(b, barrier, shape.elements() * bytes);
    else
      NVVM::MBarrierExpectTxOp::create(b, barrier, b.i32(shape.elements() * bytes));
    for (int64_t rank = 0; blocks > 1 && rank < blocks; ++rank) {
      Value isOwn = b.eq(b.bitAnd(gpu::BlockIdOp::create(b, gpu::Dimension::x), blocks - 1), rank);
      auto branch = scf::IfOp::create(b, b.both(op.getMulticast(), isOwn), /*withElseRegion=*/true);
      b.setInsertionPoint(branch.thenYield());
      copyBoxes(barrier, b.constant(b.getI16Type(), (1 << blocks) - 1), rank, blocks);
      b.setInsertionPoint(branch.elseYield());
    }
    copyBoxes(barrier, Value(), 0, 1);
  });
}

LogicalResult distributeOp(CopyAsyncOp op, Distributor &d, CopyReach reach) {
  if (op.getMulticast() && (reach != CopyReach::Cluster || !kernelOf(op)->hasAttr(attr::cluster)))
    return op.emitError("this kernel has no cluster to multicast in; leave that to the schedule");
  if (failed(checkCopy(op)))
    return failure();
  copyByTensorEngine(op, d, reach);
  return success();
}

LogicalResult distributeOp(CommitOp op, Distributor &d) {
  d.inFirstThread([&] {
    NVVM::MBarrierArriveOp::create(d.b, Type(), barrierOf(d, op.getQueue(), op.getSlot()), Value());
  });
  return success();
}

void distributeOp(AwaitOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  auto variable = d.handleOf(op.getQueue()).getDefiningOp<LLVM::AllocaOp>();
  Value phases = LLVM::LoadOp::create(b, variable.getElemType(), variable);
  Value slot = b.convertUnsigned(op.getSlot(), phases.getType());
  Value phase = b.convert(b.bitAnd(b.shiftRightUnsigned(phases, slot), 1), b.getI32Type());
  Value barrier = barrierOf(d, op.getQueue(), op.getSlot());
  awaitPhase(d, barrier, phase);
  LLVM::StoreOp::create(b, b.bitXor(phases, b.shiftLeft(1, slot)), variable);
}

} // namespace mlir::tile::nvidia
