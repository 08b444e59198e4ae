// How many warps a block might have.
#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Operands.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/schedule/Choices.h"

namespace mlir::tile {

// What one thread should hold of the largest tile. Fuller threads let an SM hold more long rows: a
// softmax over parts of 16,384 is 1.25 times as fast with 8 warps as with 16.
constexpr int64_t elementsPerThread = 16, mostElementsPerThread = 64;
// An accumulator may fill half of the registers, and a block needs four warps before it can use all
// of an SM's tensor cores.
constexpr int64_t leastAccumulatorsPerThread = 8, mostAccumulatorsPerThread = 128;
constexpr int64_t tensorCores = 4;
constexpr int64_t usualMostWarps = 8;

static int64_t largestTileOf(func::FuncOp kernel) {
  int64_t largest = 1;
  kernel.walk([&](Operation *op) {
    for (Value tile : definedTiles(op))
      largest = std::max(largest, shapeOf(tile).elements());
    if (auto access = dyn_cast<AccessOpInterface>(op))
      largest = std::max(largest, access.getTileType().getNumElements());
  });
  return largest;
}

/// Whether one product feeds another, and has too few rows for one matrix instruction. More warps
/// than one would share its rows, and exchange their parts through shared memory on every trip.
static bool chainsFewRows(const Sites &sites) {
  auto hasFewRows = [&](Operation *product) {
    auto op = dyn_cast<MmaOp>(product);
    return op && llvm::any_of(sites.chip().matrixInstructions, [&](const MatrixInstruction &one) {
             return shapeOf(op).elements() / op.getType().getShape().back() < one.m &&
                    takesTypesOf(op, one, op.getDepthFor(one));
           });
  };
  return llvm::all_of(sites.products, hasFewRows) &&
         llvm::any_of(llvm::zip(sites.products, llvm::drop_begin(sites.products)), [](auto pair) {
           return feedsOperandOf(std::get<0>(pair), std::get<1>(pair));
         });
}

/// A back end starts all of a block's reads at once, so the more there are, as in a stencil, the
/// less of each a thread should hold. It holds a whole run at least.
static int64_t elementsBesideReads(const Sites &sites, int64_t largest) {
  constexpr int64_t registersOfReads = 64;
  DenseMap<Block *, int64_t> words; // For each element of the largest tile.
  int64_t most = 1, run = 1;
  for (const ReadSite &site : sites.reads)
    if (VectorType tile = site.op.getTileType();
        tile.getNumElements() == largest && (!sites.isStencil || isOnStencilBorder(site.op))) {
      most = std::max(most, words[site.op->getBlock()] += llvm::divideCeil(storageBytes(tile), 4));
      run = std::max<int64_t>(run, maxAccessBytes / storageBytes(tile));
    }
  return std::clamp<int64_t>(std::bit_floor(uint64_t(registersOfReads / most)), run,
                             elementsPerThread);
}

unsigned usualWarps(const Sites &sites) {
  const Chip &chip = sites.chip();
  auto warpsFor = [&](int64_t elements, int64_t perThread) {
    return int64_t(std::bit_ceil(uint64_t(llvm::divideCeil(elements, perThread * chip.warpSize))));
  };
  int64_t largest = largestTileOf(sites.kernel), accumulators = 0;
  for (Operation *product : sites.products)
    accumulators += shapeOf(product->getResult(0)).elements();
  int64_t busy = accumulators && chainsFewRows(sites) ? 1 : tensorCores;
  int64_t warps =
      accumulators
          ? std::max({std::min(busy, warpsFor(accumulators, leastAccumulatorsPerThread)),
                      std::min(usualMostWarps, warpsFor(accumulators, mostAccumulatorsPerThread)),
                      warpsFor(largest, mostAccumulatorsPerThread)})
          : std::max(
                std::min(usualMostWarps, warpsFor(largest, elementsBesideReads(sites, largest))),
                warpsFor(largest, mostElementsPerThread));
  return std::min<int64_t>(warps, chip.maxThreads / chip.warpSize);
}

SmallVector<unsigned> candidateWarps(const Sites &sites) {
  unsigned usual = usualWarps(sites), most = sites.chip().maxThreads / sites.chip().warpSize;
  llvm::SmallSetVector<unsigned, 4> counts;
  counts.insert(usual);
  for (Operation *product : sites.products) {
    counts.insert_range(std::array{2 * usual, 4 * usual});
    // Sums in tensor memory need registers only at their end, where threads can hold more of them.
    if (sites.chip().tensorColumns && usual > usualMostWarps)
      counts.insert(usual / 2);
    // A warpgroup for each 64 of 192 rows keeps every row in one warp.
    ArrayRef<int64_t> sizes = tileTypeOf(product->getResult(0)).getShape();
    for (const MatrixInstruction &one : sites.chip().matrixInstructions)
      if (int64_t warps = sizes.front() / one.m;
          one.issuer == Issuer::Warpgroup && !one.isSwapped && std::popcount(uint64_t(warps)) > 1 &&
          warps % (1 << warpgroupBits) == 0)
        counts.insert(warps);
  }
  return llvm::filter_to_vector(counts, [&](unsigned warps) { return warps <= most; });
}

} // namespace mlir::tile
