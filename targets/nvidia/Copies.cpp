// Asynchronous copies: cp.async by all threads, and the tensor engine (TMA) started by one.
//
// A tensor queue is an mbarrier for each slot. A copy adds its bytes to what the barrier expects, a
// commit is the one arrival that it waits for, and each thread keeps a bit of phase for each slot.
#include "pipeline/allocate/Footprint.h"
#include "pipeline/analysis/Access.h"
#include "pipeline/dialect/Simt.h"
#include "pipeline/distribute/Addressing.h"
#include "pipeline/layout/SharedLayout.h"
#include "targets/nvidia/Rules.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::tile::nvidia {

constexpr int64_t maxBoxSize = 256;
/// How long one try of a wait may sleep, in nanoseconds.
constexpr int64_t waitLimit = 10'000'000;

static bool usesTensorEngine(Value queue) {
  return cast<QueueType>(queue.getType()).getEngine() == Engine::Tensor;
}

static Value barrierOf(Distributor &d, Value queue, Value slot) {
  return d.sharedAddress(
      d.b.add(d.b.mul(slot, queueSlotBytes), *byteOffsetOf(queue.getDefiningOp())));
}

LogicalResult distributeOp(QueueOp op, Distributor &d) {
  if (!usesTensorEngine(op))
    return success();
  if (!d.target.chip.hasTensorCopies || op.getType().getSlots() > 64)
    return op.emitError() << d.target.chip.name << " has no tensor queue of this size";
  ArithBuilder &b = d.b;
  Type phasesType = b.getIntegerType(op.getType().getSlots() > 32 ? 64 : 32);
  Value phases =
      LLVM::AllocaOp::create(b, LLVM::LLVMPointerType::get(b.getContext()), phasesType, b.i32(1));
  LLVM::StoreOp::create(b, b.constant(phasesType, 0), phases);
  d.setHandle(op, phases);
  d.inFirstThread([&] {
    for (unsigned slot = 0; slot < op.getType().getSlots(); ++slot) {
      Value barrier = barrierOf(d, op, b.i32(slot));
      NVVM::MBarrierInitOp::create(b, barrier, b.i32(1), Value());
    }
    NVVM::FenceMbarrierInitOp::create(b);
  });
  gpu::BarrierOp::create(b);
  return success();
}

static void copyByThreads(CopyAsyncOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  unsigned run = alignedRun(op), bytes = storageBytes(op.getTileType()), dim = *contiguousDim(op);
  Layout layout = coalescedLayout(op, d.block, run);
  GlobalAddressing from(d, op, layout);
  SharedAddressing to(d, op.getBuffer(), op.getBuffer().getType().getOffsets(), layout.threads());
  Bounds inTile(d, layout);
  Value owner = d.isOwner(layout);
  for (Bits first : layout.registers(from.run.reach())) {
    // What the copy does not read, it fills with zeros.
    Value readBytes = b.mul(b.clamp(from.bounds.roomAlong(first, dim), 0, run), bytes);
    if (Value inside = from.bounds.containsAcross(first, dim))
      readBytes = b.select(inside, readBytes, 0);
    Value source = from.address(first), target = to.address(first);
    OpBuilder::InsertionGuard restore(b);
    if (Value guard = b.both(owner, inTile.contains(first)))
      b.setInsertionPoint(scf::IfOp::create(b, guard).thenYield());
    auto cache = run * bytes == maxAccessBytes ? NVVM::LoadCacheModifierKind::CG
                                               : NVVM::LoadCacheModifierKind::CA;
    NVVM::CpAsyncOp::create(b, target, source, run * bytes, cache, readBytes);
  }
}

/// One box for each panel, and for each 256 rows.
static void copyByTensorEngine(CopyAsyncOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  BufferType buffer = op.getBuffer().getType();
  TileShape shape = buffer.getTile().getShape();
  unsigned bytes = storageBytes(buffer.getTile()), swizzle = *buffer.getSwizzle();
  int64_t rows = shape.size(0), boxColumns = swizzle / bytes;
  int64_t boxRows = rows <= maxBoxSize ? rows : std::min(maxBoxSize, rows & -rows);
  ViewOp view = viewOf(op);
  SmallVector<int64_t> box(view.getSizes().size(), 1);
  box[op.getDims()[0]] = boxRows;
  box.back() = boxColumns;
  Value map = TensorMapOp::create(b, view, box, swizzle);

  // An index past the end may not fit in 32 bits, and the map of an empty tensor has size 1.
  SmallVector<Value> start;
  for (auto [index, size] : llvm::zip(op.getIndices(), view.getSizes()))
    start.push_back(b.select(b.lt(index, size), b.convert(index, b.getI32Type()), -(1 << 30)));

  d.inFirstThread([&] {
    Value barrier = barrierOf(d, op.getQueue(), op.getSlot());
    NVVM::MBarrierExpectTxOp::create(b, barrier, b.i32(shape.elements() * bytes));
    auto inCluster =
        LLVM::LLVMPointerType::get(b.getContext(), unsigned(NVVM::NVVMMemorySpace::SharedCluster));
    for (int64_t row = 0; row < rows; row += boxRows)
      for (int64_t column = 0; column < shape.size(1); column += boxColumns) {
        SmallVector<Value> coordinates = start;
        coordinates[op.getDims()[0]] = b.add(start[op.getDims()[0]], row);
        coordinates.back() = b.add(start.back(), column);
        std::ranges::reverse(coordinates);
        Value target = d.sharedAddress(b.add(
            d.handleOf(op.getBuffer()), buffer.getOffsets()(shape.indexOf({row, column})) * bytes));
        NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp::create(
            b, LLVM::AddrSpaceCastOp::create(b, inCluster, target), map, coordinates, barrier, {},
            {}, {}, NVVM::TMALoadMode::TILE, /*isCTAOnly=*/false, {}, {});
      }
  });
}

LogicalResult distributeOp(CopyAsyncOp op, Distributor &d) {
  bool byTensor = usesTensorEngine(op.getQueue());
  BufferType buffer = op.getBuffer().getType();
  Obstacle obstacle = whyNotAsync(op, byTensor ? Engine::Tensor : Engine::Threads);
  if (!obstacle && (buffer.getTransposed() || (byTensor && !buffer.getSwizzle().value_or(0))))
    obstacle = "give it a buffer that is swizzled, and not transposed";
  if (obstacle)
    return op.emitError("the queue's engine cannot make this copy; ")
           << *obstacle << "; or use tile.load";
  byTensor ? copyByTensorEngine(op, d) : copyByThreads(op, d);
  return success();
}

void distributeOp(CommitOp op, Distributor &d) {
  if (!usesTensorEngine(op.getQueue()))
    return void(NVVM::CpAsyncCommitGroupOp::create(d.b));
  d.inFirstThread([&] {
    NVVM::MBarrierArriveOp::create(d.b, Type(), barrierOf(d, op.getQueue(), op.getSlot()), Value());
  });
}

void distributeOp(AwaitOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  if (!usesTensorEngine(op.getQueue())) {
    NVVM::CpAsyncWaitGroupOp::create(b, op.getPending());
    return publishToWgmma(op.getBuffers(), d);
  }
  auto variable = d.handleOf(op.getQueue()).getDefiningOp<LLVM::AllocaOp>();
  Value phases = LLVM::LoadOp::create(b, variable.getElemType(), variable);
  Value slot = b.convertUnsigned(op.getSlot(), phases.getType());
  Value phase = b.convert(b.bitAnd(b.shiftRightUnsigned(phases, slot), 1), b.getI32Type());
  Value barrier = barrierOf(d, op.getQueue(), op.getSlot());
  NVVM::MBarrierTryWaitParityOp::create(b, barrier, phase, b.i32(waitLimit));
  LLVM::StoreOp::create(b, b.bitXor(phases, b.shiftLeft(1, slot)), variable);
}

} // namespace mlir::tile::nvidia
