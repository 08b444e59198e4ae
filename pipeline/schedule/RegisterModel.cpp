// The registers that a thread will need. They peak at a product, at a read that follows one, or at
// the largest tile.
#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/analysis/Operands.h"
#include "pipeline/analysis/PartialSums.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/schedule/CostModel.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

namespace mlir::tile {

/// For counters, addresses and descriptors.
constexpr int64_t scalarRegisters = 16;
/// A persistent block keeps its place in the grid. A split loop keeps its remainder's bounds.
constexpr int64_t persistentRegisters = 8, splitRegisters = 16;
/// Two teams of 8 warps have 112 registers each, and spill with tiles of 128 x 160.
constexpr int64_t largeTeamRegisters = 16;
/// A row that the producer brings is read as it is needed, 16 bytes at a time.
constexpr int64_t deliveredRowRegisters = 4;

static int64_t registersOf(Value tile, BlockShape block) {
  return llvm::divideCeil(shapeOf(tile).elements() * storageBytes(tile.getType()),
                          4 * block.threads());
}

RegisterModel::RegisterModel(const Plan &plan) {
  const Sites &sites = *plan.sites;
  const Timeline &timeline = sites.timeline;
  SmallVector<int64_t> live(timeline.length() + 2);
  DenseSet<Value> free; // Tiles that lie in memory, or that are computed where they are used.
  auto note = [&](Value tile) {
    Operation *op = tile.getDefiningOp();
    if (!isTile(tile))
      return;
    const auto *staged = plan.staging->find(tile);
    auto isFree = [&](Value x) { return !isTile(x) || free.contains(x); };
    if ((staged != plan.staging->end() && !staged->second.hasOtherUses) ||
        isa_and_present<vector::BroadcastOp>(op) ||
        (op && isMemoryEffectFree(op) && !op->getNumRegions() && !isProduct(op) &&
         !isa<TakeOp>(op) && llvm::all_of(op->getOperands(), isFree)))
      return void(free.insert(tile));
    unsigned birth = timeline.birthOf(tile), death = birth;
    for (Operation *user : tile.getUsers()) {
      Operation *outer = tile.getParentBlock()->findAncestorOpInBlock(*user);
      death = std::max(death, outer == user ? timeline.start(user) : timeline.end(outer));
    }
    int64_t registers =
        registersOf(tile, plan.blockAt(op ? op : tile.getParentBlock()->getParentOp()));
    live[birth] += registers, live[death] -= registers;
    elsewhere = std::max(elsewhere, registers);
  };
  sites.kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    llvm::for_each(op->getResults(), note);
    for (Region &region : op->getRegions())
      llvm::for_each(region.getArguments(), note);
  });
  std::partial_sum(live.begin(), live.end(), live.begin());
  // On its border a stencil has all its reads in flight at once, an element to a register, and each
  // with an address.
  int64_t onBorder = 0;
  for (const ReadSite &site : sites.reads)
    if (VectorType tile = site.op.getTileType(); isOnStencilBorder(site.op))
      onBorder +=
          2 + llvm::divideCeil(tile.getNumElements() * llvm::divideCeil(storageBytes(tile), 4),
                               plan.blockAt(site.op).threads());
  elsewhere = std::max(elsewhere, onBorder);
  for (Operation *product : sites.products)
    liveAcross.push_back(live[timeline.end(product)]);
  // A matrix that an epilogue reads arrives beside the sums, and is then converted to their layout.
  for (const ReadSite &site : sites.reads)
    if (!sites.products.empty() && !site.loop && isa<LoadOp>(site.op) && !plan.bufferOf(site) &&
        site.op.getTileType().getRank() > 1 &&
        timeline.start(site.op) > timeline.end(sites.products[0])) {
      Value tile = site.op->getResult(0);
      elsewhere = std::max(elsewhere,
                           live[timeline.birthOf(tile)] + registersOf(tile, plan.blockAt(site.op)));
    }
}

/// What a wgmma's result needs, with its partial sums and their scales.
static int64_t registersOfSums(const ProductPlan &product, Operation *op, int64_t whole) {
  bool isSwapped = product.instruction->isSwapped;
  TileShape result = shapeOf(op->getResult(0));
  int64_t columns = result.size(!isSwapped), panel = std::min(partialColumns, columns) / 2;
  if (!product.partialSum)
    return whole + (product.instruction->promotionDepth ? panel : 0);
  // A thread has a quarter of the columns, and few rows.
  auto variesAlongRows = [&](Value scale) {
    return isTile(scale) && shapeOf(scale).rank() >= 1U + isSwapped &&
           shapeOf(scale).getSizes().drop_back(isSwapped).back() > 1;
  };
  return std::min(whole, panel) +
         columns / 4 * llvm::count_if(product.partialSum->scales, variesAlongRows);
}

/// Scales for a warp's instruction take a register each, in every lane that has a copy.
static int64_t registersOfScales(MmaOp op, const MatrixInstruction &instruction, BlockShape block) {
  std::optional<Layout> sums = accumulatorLayout(instruction, shapeOf(op), block, /*byRows=*/false);
  int64_t registers = 0;
  if (sums && instruction.issuer == Issuer::Warp)
    for (OpOperand &scales : op.getScalesMutable())
      registers += std::ssize(layoutOfScales(scales, instruction, *sums).registers());
  return registers;
}

/// What a product needs for its operands.
static int64_t workingRegisters(Operation *op, const MatrixInstruction &instruction,
                                const Plan &plan) {
  BlockShape block = plan.blockAt(op);
  TileShape result = shapeOf(op->getResult(0));
  int64_t registers = 0, computed = 0;
  if (auto product = dyn_cast<MmaOp>(op)) {
    if (!product.getScales().empty())
      registers += registersOfScales(product, instruction, block);
    for (Side side : {Side::Left, Side::Right}) {
      Operand operand(product, side);
      bool isReadOnce =
          instruction.issuer == Issuer::Warp && operand.value.getParentBlock() != op->getBlock();
      bool byGroups = instruction.issuer == Issuer::Warpgroup;
      if (isReadOnce || !operand.isStagedFor(instruction) ||
          (byGroups && !operand.isReadByWarpgroups(instruction)))
        registers += registersOf(operand.value, block);
      else if (!operand.isLoaded() && plan.staging->contains(operand.stored))
        computed = std::max(computed, registersOf(operand.stored, block));
    }
  }
  // An operand that is computed and then stored passes through registers, beside its ingredients.
  registers += 2 * computed;
  if (instruction.issuer == Issuer::Warpgroup)
    return registers;
  // Whoever issues the instruction holds about a square of the result, and a strip of each operand.
  bool byThreads = instruction.issuer == Issuer::Thread;
  double side = std::sqrt(result.elements() / (byThreads ? block.threads() : block.warps()));
  double stripBytes = byThreads
                          ? side * storageBytes(op->getResult(0).getType())
                          : side * double(instruction.k) *
                                storageBytes(tileTypeOf(op->getOperand(0))) / (1 << block.laneBits);
  // A group that takes turns reads all of its operands before it starts.
  double steps = plan.groups > 1 ? double(tileTypeOf(op->getOperand(0)).getShape().back()) /
                                       double(instruction.k)
                                 : instruction.stepsInFlight;
  return registers + int64_t(2 * steps * stripBytes / 4);
}

namespace {
/// What the reads that threads make in one loop take.
struct LoopRegisters {
  int64_t held = 0;    ///< All through an iteration.
  int64_t passing = 0; ///< Between a load and its store to shared memory.
};
} // namespace

static void addRead(const ReadSite &site, const ReadPlan &read, BlockShape block,
                    LoopRegisters &loop) {
  VectorType tile = site.op.getTileType();
  int64_t run = alignedRun(site.op),
          accesses = llvm::divideCeil(tile.getNumElements(), run * block.threads());
  int64_t data = accesses * int64_t(llvm::divideCeil(run * storageBytes(tile), 4));
  // The back ends compute addresses once, before the loop. A gather's each keep some of the 64-bit
  // values that they come from, and so do those of a matrix whose elements are masked one by one.
  // Without a mask, such an element takes one and a half registers in ptxas's code for a matmul.
  bool readsSingly = run == 1 && tile.getRank() > 1;
  bool isScattered = site.op.getOffsets() || (readsSingly && site.op.getMask());
  loop.held += isScattered ? 8 * accesses : readsSingly ? accesses * 3 / 2 : accesses / 2;
  if (!read.isAsync())
    (read.stages > 1 ? loop.held : loop.passing) += data;
}

int64_t RegisterModel::estimate(const Plan &plan) const {
  const Sites &sites = *plan.sites;
  DenseMap<Operation *, LoopRegisters> loops;
  for (auto [site, read] : llvm::zip(sites.reads, plan.reads))
    if (site.loop && read.route != Route::Tensor && !read.byProducer)
      addRead(site, read, plan.blockAt(site.op), loops[site.loop]);
    else if (read.byProducer && !plan.bufferOf(site))
      loops[site.loop].held += deliveredRowRegisters;

  int64_t most = elsewhere;
  for (auto [number, product] : llvm::enumerate(plan.products)) {
    Operation *op = sites.products[number];
    BlockShape block = plan.blockAt(op);
    LoopRegisters reads = loops.lookup(op->getParentOfType<scf::ForOp>());
    int64_t sums =
        std::lround(double(registersOf(op->getResult(0), block)) *
                    redundancyOf(*product.instruction, shapeOf(op->getResult(0)), block.warps()));
    // A swapped result changes its layout before it is written, in rounds whose addresses add to
    // it.
    if (product.instruction->isSwapped && product.instruction->issuer == Issuer::Warpgroup)
      most = std::max(most, liveAcross[number] + sums * 8 / 5);
    if (product.instruction->issuer == Issuer::Warpgroup)
      sums = registersOfSums(product, op, sums);
    if (product.overlaps)
      sums += registersOf(sites.products[number - 1]->getResult(0), block);
    most = std::max(most,
                    liveAcross[number] + sums + reads.held +
                        std::max(reads.passing, workingRegisters(op, *product.instruction, plan)));
  }
  // A split sum's totals come back in the layout of their write. If that goes element by element,
  // each of a thread's lies in a row of its own, and has its own address.
  for (const WriteSite &site : sites.writes)
    if (plan.sumBlocks > 1 && site.op.getTileType().getRank() > 1 && alignedRun(site.op) == 1)
      most = std::max(most,
                      2 * site.op.getTileType().getNumElements() / plan.blockAt(site.op).threads());
  bool hasLargeTeams = plan.teams > 1 && plan.warps > 1 << warpgroupBits;
  return most + scalarRegisters + (hasLargeTeams ? largeTeamRegisters : 0) +
         (plan.isPersistent ? persistentRegisters : 0) +
         (plan.splitsLoops && plan.splitsConsumersLoops() ? splitRegisters : 0);
}

} // namespace mlir::tile
