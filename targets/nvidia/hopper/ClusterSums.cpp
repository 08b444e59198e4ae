// A sum across a cluster, through distributed shared memory.
//
// The elements are dealt out to all threads of the cluster, in runs of up to 16 bytes. A thread
// reads its run from every block, and writes the total to the first.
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

/// Adds up one run over the cluster's `blocks`, of which there are at most `most`.
static void sumRun(ArithBuilder &b, Value address, VectorType run, Value blocks, unsigned most) {
  unsigned bytes = run.getNumElements() * storageBytes(run);
  auto inBlock = [&](unsigned rank) -> Value {
    return NVVM::MapaOp::create(b, clusterPointer(b.getContext()), address, b.i32(rank));
  };
  auto read = [&](unsigned rank) -> Value {
    return LLVM::LoadOp::create(b, run, inBlock(rank), bytes);
  };
  // All reads start before the first addition, so that their latencies overlap.
  bool isFloat = isa<FloatType>(run.getElementType());
  Attribute zero = isFloat ? Attribute(b.getFloatAttr(run.getElementType(), -0.0))
                           : b.getIntegerAttr(run.getElementType(), 0);
  Value nothing = LLVM::ConstantOp::create(b, run, DenseElementsAttr::get(run, zero));
  SmallVector<Value> parts{read(0)};
  for (unsigned rank = 1; rank < most; ++rank)
    parts.push_back(
        b.branch(b.lt(rank, blocks), run, [&] { return read(rank); }, [&] { return nothing; }));
  Value total = parts[0];
  for (Value part : llvm::drop_begin(parts))
    total =
        isFloat ? Value(LLVM::FAddOp::create(b, total, part)) : LLVM::AddOp::create(b, total, part);
  LLVM::StoreOp::create(b, total, inBlock(0), bytes);
}

LogicalResult distributeOp(ClusterSumOp op, Distributor &d) {
  auto isNarrow = [](Value buffer) { return storageBytes(tileTypeOf(buffer)) < 4; };
  if (d.currentRole() || llvm::any_of(op.getBuffers(), isNarrow) ||
      !llvm::all_of(op.getBuffers(), [](Value x) { return x.getDefiningOp<AllocOp>(); }))
    return op.emitError("a cluster adds up whole buffers of 32 or 64 bits, outside any role");
  ArithBuilder &b = d.b;
  Value rank = b.convert(gpu::ClusterBlockIdOp::create(b, gpu::Dimension::x), b.getI32Type());
  Value blocks = b.convert(gpu::ClusterDimBlocksOp::create(b, gpu::Dimension::x), b.getI32Type());
  int64_t threads = d.block.threads();
  awaitCluster(b);
  for (Value buffer : op.getBuffers()) {
    VectorType tile = tileTypeOf(buffer);
    int64_t run =
        std::gcd(tile.getRank() ? tile.getShape().back() : 1, maxAccessBytes / storageBytes(tile));
    auto runs = scf::ForOp::create(b, b.add(b.mul(rank, threads), d.thread()),
                                   b.i32(tile.getNumElements() / run), b.mul(blocks, threads));
    OpBuilder::InsertionGuard restore(b);
    b.setInsertionPointToStart(runs.getBody());
    sumRun(b, addressOfRun(d, d.bufferOf(buffer), runs.getInductionVar(), run),
           VectorType::get(run, tile.getElementType()), blocks, d.target.chip.maxClusterBlocks);
  }
  awaitCluster(b);
  return success();
}

} // namespace mlir::tile::nvidia
