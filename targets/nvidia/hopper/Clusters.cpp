// What the blocks of a cluster do together, through distributed shared memory.
#include "pipeline/analysis/SharedMemory.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/lowering/distribute/Addressing.h"
#include "targets/nvidia/hopper/Hopper.h"
#include "targets/nvidia/hopper/Rules.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

#include <numeric>

namespace mlir::tile::nvidia {

void awaitCluster(ArithBuilder &b) {
  NVVM::ClusterArriveOp::create(b, UnitAttr());
  NVVM::ClusterWaitOp::create(b, UnitAttr());
}

/// The address of a buffer's `number`th run of `run` elements, counting in row-major order.
static Value addressOfRun(Distributor &d, SharedBuffer buffer, Value number, int64_t run) {
  ArithBuilder &b = d.b;
  TileShape shape = buffer.type.getTile().getShape();
  Value rest = b.mul(number, run), index = b.i32(0);
  for (unsigned dim : llvm::reverse(llvm::seq(shape.rank()))) {
    index = b.bitOr(index, b.shiftLeft(b.remUnsigned(rest, shape.size(dim)), shape.shift(dim)));
    rest = b.divUnsigned(rest, shape.size(dim));
  }
  // A swizzle may reorder the elements within a run, but does so alike in every block.
  Value offset = b.bitAnd(b.apply(buffer.type.getOffsets(), index), -run);
  return d.sharedAddress(movedInBuffer(b, buffer.type, buffer.handle,
                                       b.mul(offset, storageBytes(buffer.type.getTile()))));
}

Value addressInBlock(ArithBuilder &b, Value address, Value rank) {
  return NVVM::MapaOp::create(b, clusterPointer(b.getContext()), address, rank);
}

Value rankInPair(ArithBuilder &b) {
  Value block = gpu::BlockIdOp::create(b, gpu::Dimension::x);
  return b.convert(b.bitAnd(block, pairedBlocks - 1), b.getI32Type());
}

static unsigned bytesOfRun(VectorType run) { return run.getNumElements() * storageBytes(run); }

/// One run from each of `most` blocks. Those past the cluster's `blocks` add nothing to a sum.
static SmallVector<Value> readParts(ArithBuilder &b, Value address, VectorType run, Value blocks,
                                    unsigned most) {
  auto read = [&](unsigned rank) -> Value {
    return LLVM::LoadOp::create(b, run, addressInBlock(b, address, b.i32(rank)), bytesOfRun(run));
  };
  Type element = run.getElementType();
  Attribute zero = isa<FloatType>(element) ? Attribute(b.getFloatAttr(element, -0.0))
                                           : b.getIntegerAttr(element, 0);
  Value nothing = LLVM::ConstantOp::create(b, run, DenseElementsAttr::get(run, zero));
  SmallVector<Value> parts{read(0)};
  for (unsigned rank = 1; rank < most; ++rank)
    parts.push_back(
        b.branch(b.lt(rank, blocks), run, [&] { return read(rank); }, [&] { return nothing; }));
  return parts;
}

static Value addInOrder(ArithBuilder &b, ValueRange parts) {
  Value total = parts[0];
  for (Value part : parts.drop_front())
    total = isa<FloatType>(getElementTypeOrSelf(part)) ? Value(LLVM::FAddOp::create(b, total, part))
                                                       : LLVM::AddOp::create(b, total, part);
  return total;
}

/// Each block takes a share of the rows, and deals them out to its threads in runs of up to 16
/// bytes. A thread reads its run from every block, and writes the total to the block that is to
/// have it.
static void sumShare(Distributor &d, SharedBuffer buffer, bool byRows) {
  // The reads of this many runs start before the first addition, so that their latencies overlap.
  constexpr int64_t runsAtOnce = 2;
  ArithBuilder &b = d.b;
  OpBuilder::InsertionGuard restore(b);
  Value rank = b.convert(gpu::ClusterBlockIdOp::create(b, gpu::Dimension::x), b.getI32Type());
  Value blocks = b.convert(gpu::ClusterDimBlocksOp::create(b, gpu::Dimension::x), b.getI32Type());
  VectorType tile = buffer.type.getTile();
  int64_t rows = tile.getDimSize(0), threads = d.block.threads();
  int64_t length = std::gcd(tile.getRank() > 1 ? tile.getShape().back() : 1,
                            maxAccessBytes / storageBytes(tile));
  auto run = VectorType::get(length, tile.getElementType());
  auto firstRunOf = [&](Value block) {
    return b.mul(b.divUnsigned(b.mul(block, rows), blocks), tile.getNumElements() / rows / length);
  };
  Value first = b.add(firstRunOf(rank), d.thread()), end = firstRunOf(b.add(rank, 1));
  auto loop = scf::ForOp::create(b, first, end, b.i32(runsAtOnce * threads));
  b.setInsertionPointToStart(loop.getBody());

  SmallVector<std::pair<Value, SmallVector<Value>>, runsAtOnce> runs;
  for (int64_t step : llvm::seq(runsAtOnce)) {
    // Past the end, a thread repeats its first run.
    Value own = loop.getInductionVar(), next = b.add(own, step * threads);
    Value address = addressOfRun(d, buffer, b.select(b.lt(next, end), next, own), length);
    runs.emplace_back(address, readParts(b, address, run, blocks, d.target.chip.maxClusterBlocks));
  }
  for (const auto &[address, parts] : runs) {
    Value place = byRows ? address : addressInBlock(b, address, b.i32(0));
    LLVM::StoreOp::create(b, addInOrder(b, parts), place, bytesOfRun(run));
  }
}

LogicalResult distributeOp(ClusterSumOp op, Distributor &d) {
  auto isSummable = [](Value buffer) {
    VectorType tile = tileTypeOf(buffer);
    return buffer.getDefiningOp<AllocOp>() && tile.getRank() && storageBytes(tile) >= 4;
  };
  if (d.isOneThread() || teamsAt(op) > 1 || !llvm::all_of(op.getBuffers(), isSummable))
    return op.emitError("a cluster adds up whole buffers that hold tiles of 32 or 64 bits, "
                        "in one team of whole warps");
  awaitCluster(d.b);
  for (Value buffer : op.getBuffers())
    sumShare(d, d.bufferOf(buffer), op.getByRows());
  awaitCluster(d.b);
  return success();
}

/// Whether `op`, or an op within it, uses the cluster's barrier.
static bool meetsCluster(Operation *op) {
  auto check = [](Operation *one) {
    auto barrier = dyn_cast<BarrierOp>(one);
    return WalkResult(failure(barrier
                                  ? barrier.getCluster()
                                  : isa<ClusterSumOp, ClusterGatherOp, NVVM::ClusterWaitOp>(one)));
  };
  return op->walk(check).wasInterrupted();
}

static Value mbarrierOf(ClusterGatherOp op, Distributor &d) {
  return d.sharedAddress(d.b.i32(*byteOffsetOf(op)));
}

static int64_t rowElementsOf(Value buffer) {
  return tileTypeOf(buffer).getNumElements() / tileTypeOf(buffer).getDimSize(0);
}

/// No block may send before all have set up their mbarriers. So the first of some gathers sets up
/// those of all, as early as it can, and waits for the other blocks only when it has to send.
static void setUpGathers(ClusterGatherOp first, Distributor &d, int64_t blocks) {
  ArithBuilder &b = d.b;
  Operation *start = first;
  while (start->getPrevNode() && !meetsCluster(start->getPrevNode()))
    start = start->getPrevNode();
  b.setInsertionPoint(start);
  d.inFirstThread([&] {
    for (ClusterGatherOp op : first->getBlock()->getOps<ClusterGatherOp>()) {
      int64_t bytes = 0;
      for (Value buffer : op.getBuffers())
        bytes += (blocks - 1) * rowElementsOf(buffer) * storageBytes(tileTypeOf(buffer));
      Value barrier = mbarrierOf(op, d);
      NVVM::MBarrierInitOp::create(b, barrier, b.i32(1), Value());
      NVVM::MBarrierExpectTxOp::create(b, barrier, b.i32(bytes));
      NVVM::MBarrierArriveOp::create(b, Type(), barrier, Value());
    }
    NVVM::FenceMbarrierInitOp::create(b);
  });
  NVVM::ClusterArriveRelaxedOp::create(b, UnitAttr());
  b.setInsertionPoint(first);
  NVVM::ClusterWaitOp::create(b, UnitAttr());
}

/// The threads share out each element of this block's row, for each other block.
static void sendRow(Distributor &d, Value buffer, Value barrier, int64_t blocks) {
  ArithBuilder &b = d.b;
  OpBuilder::InsertionGuard restore(b);
  int64_t length = rowElementsOf(buffer);
  Value rank = b.convert(gpu::ClusterBlockIdOp::create(b, gpu::Dimension::x), b.getI32Type());
  auto loop =
      scf::ForOp::create(b, d.thread(), b.i32((blocks - 1) * length), b.i32(d.block.threads()));
  b.setInsertionPointToStart(loop.getBody());
  Value number = loop.getInductionVar(), other = b.divUnsigned(number, length);
  other = b.select(b.lt(other, rank), other, b.add(other, 1));
  Value address = addressOfRun(d, d.bufferOf(buffer),
                               b.add(b.mul(rank, length), b.remUnsigned(number, length)), 1);
  unsigned bytes = storageBytes(tileTypeOf(buffer));
  Value word = LLVM::LoadOp::create(b, b.getIntegerType(8 * bytes), address, bytes);
  hopper::SendOp::create(b, word, addressInBlock(b, address, other),
                         addressInBlock(b, barrier, other));
}

/// A barrier of the cluster would also wait for each thread's accesses to global memory. Without
/// those waits, a softmax over long rows is 1.3 times as fast on an H200.
LogicalResult distributeOp(ClusterGatherOp op, Distributor &d) {
  auto kernel = op->getParentOfType<func::FuncOp>();
  int64_t blocks = clusterOf(kernel)[0];
  auto suits = [&](Value buffer) {
    VectorType tile = tileTypeOf(buffer);
    auto alloc = buffer.getDefiningOp<AllocOp>();
    return alloc && alloc->getParentOp() == kernel && tile.getRank() &&
           tile.getDimSize(0) == blocks && storageBytes(tile) >= 4;
  };
  if (!llvm::all_of(op.getBuffers(), suits))
    return op.emitError() << "a cluster gathers whole buffers that stand at the top of the kernel, "
                          << "and have " << blocks << " rows of 32 or 64 bits, one for each block";
  if (d.currentRole() || op->getParentOfType<LoopLikeOpInterface>())
    return op.emitError("a cluster gathers only outside any role or loop");
  if (op == *op->getBlock()->getOps<ClusterGatherOp>().begin())
    setUpGathers(op, d, blocks);
  for (Value buffer : op.getBuffers())
    sendRow(d, buffer, mbarrierOf(op, d), blocks);
  hopper::ReceiveOp::create(d.b, mbarrierOf(op, d));
  return success();
}

LogicalResult distributeOp(BarrierOp op, Distributor &d) {
  if (d.currentRole())
    return op.emitError("a cluster meets only outside any role");
  return awaitCluster(d.b), success();
}

} // namespace mlir::tile::nvidia
