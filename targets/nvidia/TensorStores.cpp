// Stores through the tensor engine. Each warp sends its own rows, a box at a time, and so waits for
// no other.

#include "pipeline/analysis/Access.h"
#include "pipeline/distribute/Addressing.h"
#include "targets/nvidia/Rules.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile::nvidia {

static void inFirstLane(Distributor &d, function_ref<void()> build) {
  inLanes(d, d.b.eq(d.b.bitAnd(d.thread(), d.target.chip.warpSize - 1), 0), build);
}

static void awaitReads(Distributor &d, unsigned pending) {
  inFirstLane(d, [&] { NVVM::CpAsyncBulkWaitGroupOp::create(d.b, pending, d.b.getUnitAttr()); });
}

void distributeOp(StoreAsyncOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  const Registers &tile = d[op.getValue()];
  const TileShape &shape = tile.layout.shape();
  BufferType ring = op.getScratch().getType();
  TileShape boxes = ring.getTile().getShape(),
            box({boxes.size(0) >> d.block.warpBits, boxes.size(1)});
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
  for (auto [number, first] : llvm::enumerate(firsts)) {
    // After an odd number of boxes, the first slot is also the one that was sent last.
    awaitReads(d, number || firsts.size() % 2 == 0 ? ring.getSlots() - 1 : 0);
    SharedBuffer slot{
        ring, b.add(d.handleOf(op.getScratch()), number % ring.getSlots() * ring.getSlotBytes())};
    Registers part(layout);
    for (Bits index : layout.registers())
      part.set(index, tile.at(first | boxes.mapTo(shape)(index)));
    storeShared(d, slot, part);
    fenceProxies(d);
    NVVM::SyncWarpOp::create(b, b.i32(-1));
    inFirstLane(d, [&] {
      SmallVector<Value> place = window.at(b.add(row, shape.coordinate(first, 0)),
                                           b.add(column, shape.coordinate(first, 1)));
      // Where a load would give zeros, a store must not start at all.
      b.setInsertionPoint(scf::IfOp::create(b, window.exists).thenYield());
      NVVM::CpAsyncBulkTensorSharedCTAToGlobalOp::create(
          b, window.map, d.sharedAddress(b.add(slot.handle, ownBytes)), place, Value(),
          NVVM::TMAStoreMode::TILE, Value());
      NVVM::CpAsyncBulkCommitGroupOp::create(b);
    });
  }
}

void distributeOp(AwaitStoresOp, Distributor &d) { awaitReads(d, 0); }

} // namespace mlir::tile::nvidia
