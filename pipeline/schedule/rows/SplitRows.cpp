#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/ir/Target.h"
#include "pipeline/schedule/Passes.h"
#include "pipeline/schedule/rows/LongRows.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

#define GEN_PASS_DEF_SPLITROWS
#include "pipeline/schedule/Passes.h.inc"

/// The elements that a block works on at a time, if it has the choice: few enough for several
/// blocks to share an SM, so that one reads while another reduces.
constexpr int64_t usualPart = 8192;
/// A tile with more rows than this is large for their number, and not for their length.
constexpr int64_t mostRows = 32;
/// The most elements that one access moves.
constexpr int64_t widestRun = 16;

/// An element counts as a register at least, since arithmetic widens it.
static int64_t registersOf(VectorType tile) {
  return tile.getNumElements() * int64_t(llvm::divideCeil(storageBytes(tile), 4));
}

/// The registers that one tile may take: half of those that the block can have.
static int64_t capacityOf(func::FuncOp kernel, const Chip &chip) {
  std::optional<int64_t> warps = getInteger(kernel, attr::warps);
  if (ScheduleAttr schedule = scheduleOf(kernel);
      schedule && !schedule.getRoles().empty() && !warps)
    warps = schedule.getRoles()[0].getWarps();
  int64_t threads = warps ? *warps * chip.warpSize : chip.maxThreads;
  return std::min(chip.registers, threads * (chip.threadRegisters + 1)) / 2;
}

/// The most parts, up to `most`, that are all of one length and keep their accesses wide.
static int64_t partsOf(VectorType tile, int64_t most) {
  int64_t length = tile.getShape().back(), parts = 1;
  while (2 * parts <= most && length % (2 * parts * widestRun) == 0)
    parts *= 2;
  return parts;
}

static void splitRows(GridOp grid, VectorType largest, int64_t capacity, const Target &target) {
  constexpr StringLiteral missed = "this row is too long for a block's registers, and is not split";
  LongRows rows{grid, largest.getShape().back()};
  if (Operation *op = rows.findEntangled())
    return explainMiss(op->getLoc(), missed,
                       {RemarkId::EntangledRow, "it is not only read, computed element by element, "
                                                "reduced and written; loop over parts of it"});
  int64_t size = registersOf(largest);
  auto wanted =
      int64_t(llvm::PowerOf2Ceil(llvm::divideCeil(size, std::min(usualPart, capacity / 2))));
  int64_t blocks = partsOf(largest, std::min<int64_t>(wanted, target.chip.tileClusterBlocks));
  if (size / blocks <= capacity && suitsCluster(rows)) {
    rows.partLength = rows.length / blocks;
    explain(grid) << "rows: the " << blocks << " blocks of a cluster each hold " << rows.partLength
                  << " of a row's " << rows.length << " elements";
    return splitAcrossCluster(rows);
  }
  int64_t parts = partsOf(largest, wanted);
  if (Obstacle found = size / parts > capacity
                           ? obstacle(RemarkId::OddRow,
                                      "make its length a multiple of " + Twine(wanted * widestRun))
                           : whyNotInPasses(rows))
    return explainMiss(grid.getLoc(), missed, *found);
  rows.partLength = rows.length / parts;
  unsigned passes = splitIntoPasses(rows);
  explain(grid) << "rows: a block takes " << rows.partLength << " of a row's " << rows.length
                << " elements at a time, in " << passes << (passes == 1 ? " pass" : " passes");
}

namespace {
struct SplitRowsPass : impl::SplitRowsBase<SplitRowsPass> {
  void runOnTileKernel() override {
    func::FuncOp kernel = getOperation();
    const Target *target = targetOf(kernel);
    if (!target)
      return signalPassFailure();
    VectorType largest;
    kernel.walk([&](Operation *op) {
      // Indices are computed where they are used.
      for (Value tile : definedTiles(op))
        if (VectorType type = tileTypeOf(tile);
            !type.getElementType().isIndex() &&
            (!largest || registersOf(type) > registersOf(largest)))
          largest = type;
    });
    int64_t capacity = capacityOf(kernel, target->chip);
    if (largest && registersOf(largest) > capacity &&
        llvm::hasSingleElement(kernel.getOps<GridOp>()) &&
        largest.getNumElements() <= mostRows * largest.getShape().back() &&
        largest.getShape().back() > mostRows)
      splitRows(*kernel.getOps<GridOp>().begin(), largest, capacity, *target);
  }
};
} // namespace

} // namespace mlir::tile
