// A block's share of tensor memory, and its threads' loads and stores. The handle of the memory,
// and of any cells, is their address.
#include "pipeline/analysis/SharedMemory.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/ir/Words.h"
#include "targets/nvidia/blackwell/Rules.h"

namespace mlir::tile::nvidia {

Value tensorPointer(ArithBuilder &b, Value address) {
  auto type = LLVM::LLVMPointerType::get(b.getContext(), unsigned(NVVM::NVVMMemorySpace::Tensor));
  return LLVM::IntToPtrOp::create(b, type, address);
}

void fenceAfterSync(ArithBuilder &b) {
  NVVM::Tcgen05FenceOp::create(b, NVVM::Tcgen05FenceKind::AFTER_THREAD_SYNC);
}

static void fenceBeforeSync(ArithBuilder &b) {
  NVVM::Tcgen05FenceOp::create(b, NVVM::Tcgen05FenceKind::BEFORE_THREAD_SYNC);
}

static Value retirementOf(blackwell::MemoryOp memory, Distributor &d) {
  return d.sharedAddress(d.b.i32(*byteOffsetOf(memory)));
}

static void inWarp(Distributor &d, uint64_t warp, function_ref<void()> build) {
  auto branch = scf::IfOp::create(d.b, d.b.eq(d.firstOfWarp(), warp * d.target.chip.warpSize));
  d.b.setInsertionPoint(branch.thenYield());
  build();
  d.b.setInsertionPointAfter(branch);
}

static unsigned launchedWarps(Operation *op, const Distributor &d) {
  return threadsOf(kernelOf(op)) / d.target.chip.warpSize;
}

static unsigned blocksOf(blackwell::MemoryOp memory) {
  return memory.getPaired() ? pairedBlocks : 1;
}

LogicalResult distributeOp(blackwell::MemoryOp op, Distributor &d) {
  if (!op.getColumns())
    return op.emitError(
        "this kernel's tensor memory has no size; run allocate-tensor-memory before "
        "this pass");
  ArithBuilder &b = d.b;
  Value word = d.sharedAddress(b.i32(*byteOffsetOf(op) + mbarrierBytes));
  // A pair asks together, so both blocks must have started.
  if (op.getPaired())
    awaitCluster(b);
  inWarp(d, op.getWarp(), [&] {
    NVVM::Tcgen05AllocOp::create(b, word, b.i32(int64_t(*op.getColumns())), groupOf(op));
    NVVM::Tcgen05RelinquishAllocPermitOp::create(b, groupOf(op));
  });
  d.inFirstThread([&] {
    NVVM::MBarrierInitOp::create(b, retirementOf(op, d),
                                 b.i32(int64_t{launchedWarps(op, d)} * blocksOf(op)), Value());
    NVVM::FenceMbarrierInitOp::create(b);
  });
  fenceBeforeSync(b);
  op.getPaired() ? awaitCluster(b) : d.barrier();
  fenceAfterSync(b);
  Value address =
      simt::LoadOp::create(b, b.getI32Type(), word, Value(), ValueRange()).getWords()[0];
  // So ptxas knows that the lanes agree, and keeps addresses in uniform registers.
  d.setHandle(op, d.shuffle(address, b.i32(0), gpu::ShuffleMode::IDX));
  return success();
}

/// Only one warp waits for the rest, since a cluster's barrier counts on the end of a producer.
void distributeOp(blackwell::FreeOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  auto memory = op.getMemory().getDefiningOp<blackwell::MemoryOp>();
  unsigned first = 0, warps = launchedWarps(op, d);
  if (Region *role = d.currentRole()) {
    auto roles = cast<RolesOp>(role->getParentOp());
    first = roles.countWarps(role->getRegionNumber());
    warps = roles.getRole(role->getRegionNumber()).countWarps();
  }
  Value retirement = retirementOf(memory, d);
  d.barrier();
  d.inFirstThread([&] {
    if (!memory.getPaired())
      return void(NVVM::MBarrierArriveOp::create(b, Type(), retirement, b.i32(warps)));
    for (unsigned rank : llvm::seq(pairedBlocks))
      NVVM::MBarrierArriveOp::create(b, Type(), addressInBlock(b, retirement, b.i32(rank)),
                                     b.i32(warps), NVVM::MemScopeKind::CLUSTER);
  });
  if (memory.getWarp() - first < warps)
    inWarp(d, memory.getWarp() - first, [&] {
      awaitPhase(d, retirement, b.i32(0));
      NVVM::SyncWarpOp::create(b, b.i32(-1));
      fenceAfterSync(b);
      NVVM::Tcgen05DeallocOp::create(b, tensorPointer(b, d.handleOf(memory)),
                                     b.i32(int64_t(*memory.getColumns())), groupOf(op));
    });
}

LogicalResult distributeOp(blackwell::AllocOp op, Distributor &d) {
  if (!op.getColumn())
    return op.emitError("these cells have no place; run allocate-tensor-memory before this pass");
  d.setHandle(op, d.b.add(d.handleOf(op.getMemory()), *op.getColumn()));
  return success();
}

void distributeOp(blackwell::SlotOp op, Distributor &d) {
  Value skipped = d.b.mul(op.getSlot(), op.getType().getColumns());
  d.setHandle(op, d.b.add(d.handleOf(op.getCells()), skipped));
}

/// Has `move` build each of the instructions by which a warp moves its part of a tile. That gets
/// the first element's index, and the pointer to its cell.
using Mover = function_ref<void(const blackwell::CellTransfer &, Bits, Value)>;

static LogicalResult transfer(Operation *op, TypedValue<blackwell::CellsType> cells,
                              const Layout &layout, Distributor &d, Mover move) {
  ArithBuilder &b = d.b;
  blackwell::CellLayout where = cells.getType().getLayout();
  std::optional<blackwell::CellTransfer> plan = blackwell::CellTransfer::plan(where, layout);
  if (!plan)
    return op->emitError("no pattern of tcgen05.ld or tcgen05.st has this layout");
  auto ofWarp = [&](const LinearMap &map) {
    return b.apply(layout.threads().then(map), d.firstOfWarp());
  };
  Value quarter = b.bitAnd(d.firstOfWarp(), 3 * blackwell::quarterLanes);
  Value lane = b.bitOr(ofWarp(where.lanes), quarter);
  Value column = b.add(b.mul(ofWarp(where.strips), where.stripColumns),
                       b.divUnsigned(ofWarp(where.bytes), blackwell::cellBytes));
  Value own = b.add(d.handleOf(cells), b.bitOr(b.shiftLeft(lane, blackwell::laneShift), column));
  // These instructions are for whole warps, whose lanes may have left a wait at different times.
  NVVM::SyncWarpOp::create(b, b.i32(-1));
  fenceAfterSync(b);
  for (Bits first : layout.registers(plan->elements.reach()))
    move(*plan, first, tensorPointer(b, b.add(own, where.addressOf(first))));
  NVVM::Tcgen05WaitOp::create(b, isa<blackwell::LoadOp>(op) ? NVVM::Tcgen05WaitKind::LOAD
                                                            : NVVM::Tcgen05WaitKind::STORE);
  fenceBeforeSync(b);
  return success();
}

LogicalResult distributeOp(blackwell::LoadOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  Registers &tile = d[op];
  auto load = [&](const blackwell::CellTransfer &plan, Bits first, Value pointer) {
    int64_t count = (storageBytes(op.getType()) << plan.elements.inputBits()) / 4;
    Type words = count == 1 ? Type(b.getI32Type()) : VectorType::get(count, b.getI32Type());
    Value all = NVVM::Tcgen05LdOp::create(b, words, /*pack=*/false, plan.pattern, pointer, Value());
    tile.scatter(first, plan.elements,
                 fromWords(b, unbundle(b, b.getLoc(), all), op.getType().getElementType()));
  };
  return transfer(op, op.getCells(), tile.layout, d, load);
}

LogicalResult distributeOp(blackwell::StoreOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  const Registers &tile = d[op.getValue()];
  // Of the warps that hold the same elements, one in each quarter stores them.
  if (Bits copies = tile.layout.threads().ignored() & ~(4 * blackwell::quarterLanes - 1))
    b.setInsertionPoint(
        scf::IfOp::create(b, b.eq(b.bitAnd(d.firstOfWarp(), copies), 0)).thenYield());
  auto store = [&](const blackwell::CellTransfer &plan, Bits first, Value pointer) {
    Value all = bundle(b, b.getLoc(), toWords(b, tile.gather(first, plan.elements)));
    NVVM::Tcgen05StOp::create(b, /*unpack=*/false, plan.pattern, pointer, all, Value());
  };
  return transfer(op, op.getCells(), tile.layout, d, store);
}

} // namespace mlir::tile::nvidia
