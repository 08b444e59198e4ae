// Stores through the tensor engine. Each warp sends its own rows, a box at a time, and so waits for
// no other.
//
// The engine writes whole chunks of 16 bytes, even past the end of a row. So a warp's own lanes
// write a box in which rows end inside a chunk, and one that crosses an end which the map lacks.

#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/ir/Words.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/lowering/distribute/Addressing.h"
#include "targets/nvidia/hopper/Rules.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile::nvidia {

static void inFirstLane(Distributor &d, function_ref<void()> build) {
  inLanes(d, d.b.eq(d.b.bitAnd(d.thread(), d.target.chip.warpSize - 1), 0), build);
}

static void awaitReads(Distributor &d, unsigned pending) {
  inFirstLane(d, [&] { NVVM::CpAsyncBulkWaitGroupOp::create(d.b, pending, d.b.getUnitAttr()); });
}

namespace {
/// One warp's box, as it waits in shared memory.
struct StagedBox {
  TileShape shape;
  LinearMap offsets; ///< From an index of the box to its element's offset.
  Value start;       ///< In bytes.
  Value row, column; ///< Its place in the tile.
};
} // namespace

/// Whether the rows of the memref end in this box, and inside a chunk.
static Value endsInsideChunk(ArithBuilder &b, StoreAsyncOp op, TensorWindow &window,
                             const StagedBox &box) {
  Value size = viewOf(op).getSizes().back();
  unsigned chunk = maxAccessBytes / storageBytes(op.getTileType());
  if (knownZeroBits(size) >= llvm::Log2_32(chunk))
    return b.boolean(false);
  Value length = b.convert(size, b.getI32Type());
  Value room = b.sub(length, window.at(box.row, box.column)[0]);
  return b.both(b.ne(b.bitAnd(length, chunk - 1), 0), b.ltUnsigned(room, box.shape.size(1)));
}

/// Whether the box reaches past an end of the view that the launcher cannot know.
static Value crossesUnmappedEnd(ArithBuilder &b, StoreAsyncOp op, const StagedBox &box) {
  Value crosses = b.boolean(false);
  for (auto [along, start, length] :
       llvm::zip(op.getDims(), std::array{box.row, box.column}, box.shape.getSizes()))
    if (Value size = viewOf(op).getSizes()[along]; !isKnownAtLaunch(size))
      crosses = b.bitOr(crosses, b.lt(b.sub(size, op.getIndices()[along]),
                                      b.convert(b.add(start, length), size.getType())));
  return crosses;
}

/// Writes the elements of a box that exist, one for each lane at a time.
static void storeByLanes(Distributor &d, StoreAsyncOp op, TensorWindow &window,
                         const StagedBox &box) {
  ArithBuilder &b = d.b;
  OpBuilder::InsertionGuard restore(b);
  unsigned lanes = d.target.chip.warpSize, bytes = storageBytes(op.getTileType());
  auto loop = scf::ForOp::create(b, b.i32(0), b.i32(box.shape.elements()), b.i32(lanes));
  b.setInsertionPointToStart(loop.getBody());
  Value index = b.add(loop.getInductionVar(), b.bitAnd(d.thread(), lanes - 1));

  ViewOp view = viewOf(op);
  SmallVector<Value> place =
      window.at(b.add(box.row, b.apply(box.shape.coordinateMap(0), index)),
                b.add(box.column, b.apply(box.shape.coordinateMap(1), index)));
  // A view that a mask has cropped may have a negative size, which the unsigned tests would pass.
  Value offset = view.getOffset(), exists = window.exists;
  for (auto [coordinate, size, stride] :
       llvm::zip(llvm::reverse(place), view.getSizes(), view.getStrides())) {
    offset = b.add(offset, b.mul(b.convertUnsigned(coordinate, b.getIndexType()), stride));
    exists = b.both(exists, b.ltUnsigned(coordinate, b.convert(size, b.getI32Type())));
  }
  Value source = d.sharedAddress(b.add(box.start, b.mul(b.apply(box.offsets, index), bytes)));
  auto element = simt::LoadOp::create(b, wordTypes(op.getTileType().getElementType(), 1), source,
                                      Value(), ValueRange());
  simt::StoreOp::create(b, movedBy(b, pointerTo(b, view.getArgument()), b.mul(offset, bytes)),
                        exists, element.getWords());
}

static void send(Distributor &d, StoreAsyncOp op, TensorWindow &window, const StagedBox &box) {
  ArithBuilder &b = d.b;
  Value isRagged = b.bitOr(endsInsideChunk(b, op, window, box), crossesUnmappedEnd(b, op, box));
  if (!matchPattern(isRagged, m_Zero())) {
    OpBuilder::InsertionGuard restore(b);
    b.setInsertionPoint(scf::IfOp::create(b, isRagged).thenYield());
    storeByLanes(d, op, window, box);
  }
  inFirstLane(d, [&] {
    SmallVector<Value> place = window.at(box.row, box.column);
    // Where a load would give zeros, a store must not start at all.
    auto starts = scf::IfOp::create(b, b.both(window.exists, b.bitXor(isRagged, 1)));
    // The waits count groups, so each box has one, even if it is empty.
    NVVM::CpAsyncBulkCommitGroupOp::create(b);
    b.setInsertionPoint(starts.thenYield());
    NVVM::CpAsyncBulkTensorSharedCTAToGlobalOp::create(b, window.map, d.sharedAddress(box.start),
                                                       place, Value(), NVVM::TMAStoreMode::TILE,
                                                       Value());
  });
}

void distributeOp(StoreAsyncOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  const Registers &tile = d[op.getValue()];
  const TileShape &shape = tile.layout.shape();
  BufferType ring = op.getScratch().getType();
  TileShape boxes = ring.getTile().getShape(),
            box({boxes.size(0) / d.block.warps(), boxes.size(1)});
  LinearMap inTile = box.mapTo(shape), inBoxes = box.mapTo(boxes);
  SmallVector<Bits> threads(LinearMap(tile.layout.lanes()).then(shape.mapTo(boxes)).getImages());
  llvm::append_range(threads, splitBits(boxes.allBits() & ~inBoxes.reach()));
  Layout layout(boxes, LinearMap(threads), d.block.laneBits);

  TensorWindow window(d, op, box, *ring.getSwizzle());
  auto ofWarp = [&](const LinearMap &map) { return b.apply(map, d.firstOfWarp()); };
  Value row = ofWarp(tile.layout.threads().then(shape.coordinateMap(0)));
  Value column = ofWarp(tile.layout.threads().then(shape.coordinateMap(1)));
  Value ownBytes =
      b.mul(ofWarp(layout.threads().then(ring.getOffsets())), storageBytes(ring.getTile()));
  SmallVector<Bits> firsts = tile.layout.registers(inTile.reach());
  fenceBeforeStore(op, d);
  for (auto [number, first] : llvm::enumerate(firsts)) {
    // After an odd number of boxes, the first slot is also the one that was sent last.
    awaitReads(d, number || firsts.size() % 2 == 0 ? ring.getSlots() - 1 : 0);
    SharedBuffer slot{
        ring, b.add(d.handleOf(op.getScratch()), number % ring.getSlots() * ring.getSlotBytes())};
    Registers part(layout);
    for (Bits index : layout.registers())
      part.set(index, tile.at(first | boxes.mapTo(shape)(index)));
    storeMatrices(d, slot, part);
    fenceSharedProxies(d);
    NVVM::SyncWarpOp::create(b, b.i32(-1));
    send(d, op, window,
         {box, inBoxes.then(ring.getOffsets()), b.add(slot.handle, ownBytes),
          b.add(row, shape.coordinate(first, 0)), b.add(column, shape.coordinate(first, 1))});
  }
}

void distributeOp(AwaitStoresOp, Distributor &d) { awaitReads(d, 0); }

} // namespace mlir::tile::nvidia
