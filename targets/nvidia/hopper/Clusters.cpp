// What the blocks of a cluster do together, through distributed shared memory.
#include "pipeline/ir/Words.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/lowering/distribute/Addressing.h"
#include "targets/nvidia/hopper/Rules.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

#include <numeric>

namespace mlir::tile::nvidia {

/// Waits for all threads of the cluster, and orders their accesses to memory.
static void awaitCluster(ArithBuilder &b) {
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

static Value addressInBlock(ArithBuilder &b, Value address, Value rank) {
  return NVVM::MapaOp::create(b, clusterPointer(b.getContext()), address, rank);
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
  int64_t length = std::gcd(tile.getShape().back(), maxAccessBytes / storageBytes(tile));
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
    return buffer.getDefiningOp<AllocOp>() && tile.getRank() > 1 && storageBytes(tile) >= 4;
  };
  if (d.currentRole() || !llvm::all_of(op.getBuffers(), isSummable))
    return op.emitError("a cluster adds up whole buffers that hold matrices of 32 or 64 bits, "
                        "outside any role");
  awaitCluster(d.b);
  for (Value buffer : op.getBuffers())
    sumShare(d, d.bufferOf(buffer), op.getByRows());
  awaitCluster(d.b);
  return success();
}

LogicalResult distributeOp(ClusterLoadOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  Registers &parts = d[op];
  const TileShape &shape = parts.layout.shape();
  if (d.currentRole() || shape.size(0) != clusterOf(op->getParentOfType<func::FuncOp>())[0])
    return op.emitError("this needs a cluster of as many blocks as its first size, and no role");
  SharedBuffer buffer = d.bufferOf(op.getBuffer());
  auto dims = llvm::to_vector(llvm::seq<int64_t>(-1, buffer.type.getTile().getRank()));
  LinearMap offsets =
      shape.mapTo(buffer.type.getTile().getShape(), dims).then(buffer.type.getOffsets());
  SharedAddressing addressing(d, buffer, offsets, parts.layout.threads());
  Bounds bounds(d, parts.layout);
  Value firstRank = d.threadPart(parts.layout.threads().then(shape.coordinateMap(0)));
  Type element = op.getType().getElementType(), word = b.getIntegerType(8 * storageBytes(element));
  awaitCluster(b);
  for (Bits index : parts.layout.registers()) {
    Value address = addressing.address(index), exists = bounds.contains(index);
    auto read = [&]() -> Value {
      Value rank = b.add(firstRank, shape.coordinate(index, 0));
      return LLVM::LoadOp::create(b, word, addressInBlock(b, address, rank), storageBytes(element));
    };
    Value bits =
        exists ? b.branch(exists, word, read, [&] { return b.constant(word, 0); }) : read();
    parts.set(index, fromWords(b, bits, element)[0]);
  }
  awaitCluster(b);
  return success();
}

LogicalResult distributeOp(BarrierOp op, Distributor &d) {
  if (d.currentRole())
    return op.emitError("a cluster meets only outside any role");
  return awaitCluster(d.b), success();
}

} // namespace mlir::tile::nvidia
