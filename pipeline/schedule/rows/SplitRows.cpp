#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/ir/Target.h"
#include "pipeline/schedule/Passes.h"
#include "pipeline/schedule/Rewrites.h"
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
  std::optional<int64_t> warps = warpsOf(kernel);
  int64_t threads = warps ? *warps * chip.warpSize : chip.maxThreads;
  return std::min(chip.registers, threads * (chip.threadRegisters + 1)) / 2;
}

/// Equal parts need no mask. They serve if they keep their accesses wide.
static int64_t partLengthFor(int64_t length, int64_t parts) {
  return length % (parts * widestRun) == 0
             ? length / parts
             : int64_t(llvm::PowerOf2Ceil(llvm::divideCeil(length, parts)));
}

/// Gives whether it has split them.
static bool splitRows(GridOp grid, VectorType largest, int64_t capacity, const Chip &chip) {
  constexpr StringLiteral missed = "this row is too long for a block's registers, and is not split";
  LongRows rows{grid, largest.getShape().back()};
  if (Operation *op = rows.findEntangled()) {
    explainMiss(op->getLoc(), missed,
                {RemarkId::EntangledRow, "it is not only read, computed element by element, "
                                         "reduced and written; loop over parts of it"});
    return false;
  }
  int64_t size = registersOf(largest), blocks = chip.tileClusterBlocks;
  auto parts =
      int64_t(llvm::PowerOf2Ceil(llvm::divideCeil(size, std::min(usualPart, capacity / 2))));
  rows.partLength = partLengthFor(rows.length, std::min(parts, blocks));
  if (size / rows.length * rows.partLength <= capacity && suitsCluster(rows)) {
    explain(grid) << "rows: the " << rows.parts() << " blocks of a cluster each hold "
                  << rows.partLength << " of a row's " << rows.length << " elements";
    return splitAcrossCluster(rows), true;
  }
  if (!allowsRewrite(kernelOf(grid), Rewrite::SplitRows, /*addsAccesses=*/true))
    return false;
  if (Obstacle found = whyNotInPasses(rows))
    return explainMiss(grid.getLoc(), missed, *found), false;
  rows.partLength = partLengthFor(rows.length, parts);
  unsigned passes = splitIntoPasses(rows);
  explain(grid) << "rows: a block takes " << rows.partLength << " of a row's " << rows.length
                << " elements at a time, in " << passes << (passes == 1 ? " pass" : " passes");
  return true;
}

static bool splitRows(func::FuncOp kernel, const Chip &chip) {
  VectorType largest;
  kernel.walk([&](Operation *op) {
    // Indices are computed where they are used.
    for (Value tile : definedTiles(op))
      if (VectorType type = tileTypeOf(tile);
          !type.getElementType().isIndex() &&
          (!largest || registersOf(type) > registersOf(largest)))
        largest = type;
  });
  if (!largest || !largest.getRank() || !llvm::hasSingleElement(kernel.getOps<GridOp>()))
    return false;
  GridOp grid = *kernel.getOps<GridOp>().begin();
  int64_t length = largest.getShape().back(), capacity = capacityOf(kernel, chip);
  if (largest.getNumElements() > mostRows * length || length <= mostRows)
    return false;
  bool isTooLong = registersOf(largest) > capacity;
  // To pick an element, the whole row would otherwise pass through shared memory.
  if (isTooLong || length * storageBytes(largest) > chip.sharedBytes / 2)
    LongRows{grid, length}.reducePicks();
  return isTooLong && allowsRewrite(kernel, Rewrite::SplitRows, /*addsAccesses=*/false) &&
         splitRows(grid, largest, capacity, chip);
}

namespace {
struct SplitRowsPass : impl::SplitRowsBase<SplitRowsPass> {
  void runOnTileKernel() override {
    func::FuncOp kernel = getOperation();
    const Target *target = targetOf(kernel);
    if (!target ||
        failed(settleRewrite(kernel, Rewrite::SplitRows, splitRows(kernel, target->chip))))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::tile
