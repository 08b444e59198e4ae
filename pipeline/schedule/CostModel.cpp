#include "pipeline/schedule/CostModel.h"

#include "pipeline/analysis/Operands.h"
#include "pipeline/analysis/Rearrangement.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <cmath>

namespace mlir::tile {

// docs/schedules.md says which of these factors are measured, and how.

/// The time of one multiply-add, by who issues it.
static double timeOf(Issuer issuer) {
  return issuer == Issuer::Warpgroup ? 1 : issuer == Issuer::Warp ? 1.7 : 15;
}

/// Each doubling of the warps has them read more of the operands twice. With mma.sync that costs
/// the most where each thread had 128 sums, and little where it had few.
constexpr double doubledWarpgroups = 1.12, doubledWarpsPerSum = 0.2 / 128;
/// Warpgroups that share rows both read the left operand, and exchange every row's sum.
constexpr double sharedRows = 1.1;
/// Warps that share the few rows of a product pass it to the next one through shared memory.
/// That is one of two in attention that decodes, which takes 179 us with two warps and 146 with
/// one.
constexpr double sharedFewRows = 1.5;
/// With more rows it costs less: 0.18 times cuDNN, against 0.23, for attention on Vulkan.
constexpr double sharedChain = 1.3;
/// A producer hides each tile's first loads under the tile before, if there is one.
constexpr double noProducer = 1.04, idleProducer = 1.01;
/// Warps that multiply in registers, and have no producer, also stop at a barrier on every trip.
constexpr double warpsWithNoProducer = 1.1;
constexpr double noOverlap = 1.05, notPersistent = 1.02, unsplitLoops = 1.1, unsplitBranches = 1.4;
/// Where one product feeds another, overlap hides the arithmetic between them too. So do several
/// warpgroups that a producer feeds, since they drift apart.
constexpr double noOverlapOfChain = 1.15;
constexpr double noTensorStore = 1.03, singleBox = 1.015, oneOtherBuffer = 1.01,
                 crampedScratch = 1.05;
constexpr double withTeams = 0.98, withLargeTeams = 0.83, idleTeam = 1.1, starvedTeams = 1.3;
constexpr unsigned leastStagesOfTeams = 4;
/// Without a multiplier, all warps meet at a barrier before each product.
constexpr double withMultiplier = 0.9;
/// Warps that meet at a barrier all read at once, and then all multiply. Groups do neither.
constexpr double withGroups = 0.95;
/// Consumers that copy an operand themselves meet at a barrier in each iteration.
constexpr double consumersCopy = 1.2;
/// Ingredients that come through registers wait for memory, and then for a change of layout.
constexpr double unstagedIngredients = 1.2;
/// Operands that take turns in one buffer need twice the barriers. Attention on Vulkan, with heads
/// of 64, then takes 757 us and not 657.
constexpr double sharedTurns = 1.15;
/// Where threads fill the buffers, a block that is alone on its SM does not multiply meanwhile. Two
/// blocks of that attention take 120 us in turn and 86 together, of which their warps explain 1.17.
constexpr double loneBlock = 1.2;
/// Spilling this many registers doubles the time.
constexpr double spillsThatDouble = 32;
/// More warps than this on an SM hide no more latency.
constexpr unsigned enoughWarps = 16;
/// Threads that only add up what they read need more, to keep memory busy. So do a stencil's, whose
/// reads mostly hit a cache: 7 points run at 0.79 of a copy's speed with 16 warps, and then 0.90.
constexpr unsigned enoughAddingWarps = 32, enoughStencilWarps = 20;

/// What a loop loses in waiting for one read.
static double stallOf(const ReadSite &site, const ReadPlan &read, const Chip &chip) {
  constexpr double byTensor[] = {1.7, 1.35, 1.01, 1}, byThreads[] = {2.2, 1.14, 1.01, 1};
  // Two stages of these start as early as a load into registers does, which counts as no loss.
  constexpr double byWarps[] = {1.25, 1.01, 1, 1};
  constexpr double extraBarrier = 1.02, earlyStore = 1.2;
  // A producer refills a slot as soon as one product is done with it, under the loop's others.
  unsigned ahead = (read.stages - 1) * (read.byProducer ? std::max(1U, site.loopProducts) : 1);
  if (read.isAsync())
    return (read.route == Route::Tensor    ? byTensor
            : chip.threadCopies.areByWarps ? byWarps
                                           : byThreads)[std::min(ahead, 3U)];
  if (read.stages == 1)
    return site.loopProducts ? 1.25 : 1.05;
  if (read.route != Route::Shared)
    return 1;
  return !read.hasRing ? extraBarrier : chip.stallsOnRings ? earlyStore : 1;
}

static double timeOfReads(const Plan &plan) {
  double bytes = 0, stalled = 0, blocked = 1, others = 1;
  for (auto [site, read] : llvm::zip(plan.sites->reads, plan.reads)) {
    VectorType tile = site.op.getTileType();
    double own = site.loop ? double(tile.getNumElements() * storageBytes(tile)) : 0;
    bytes += own;
    stalled += own * stallOf(site, read, plan.sites->chip());
    // Products wait as long for a small tile as for a large one.
    if (site.loopProducts && !read.isAsync())
      blocked = std::max(blocked, stallOf(site, read, plan.sites->chip()));
    if (!site.loop && read.byProducer && read.stages == 1)
      others = oneOtherBuffer;
  }
  return others * std::max(blocked, bytes > 0 ? stalled / bytes : 1);
}

/// What the barriers around the stores to shared memory cost.
static double timeOfBarriers(const Plan &plan) {
  bool fillsInLoop = llvm::any_of(llvm::zip(plan.sites->reads, plan.reads), [](auto pair) {
    auto [site, read] = pair;
    return site.loopProducts && read.route == Route::Shared;
  });
  bool idles =
      plan.sites->chip().idlesWhileFilling && fillsInLoop && plan.estimate.blocksPerSm == 1;
  return (idles ? loneBlock : 1) *
         (llvm::any_of(plan.reads, std::mem_fn(&ReadPlan::isLate)) ? sharedTurns : 1);
}

static double timeOfProducts(const Plan &plan) {
  double work = 0, time = 0;
  for (auto [op, product] : llvm::zip(plan.sites->products, plan.products)) {
    TileShape result = shapeOf(op->getResult(0));
    const MatrixInstruction &instruction = *product.instruction;
    auto own = double(result.elements() * tileTypeOf(op->getOperand(0)).getShape().back());
    bool sharesRows = instruction.issuer == Issuer::Warpgroup && !instruction.isSwapped &&
                      result.size(0) % (instruction.m * plan.blockAt(op).warps());
    double copies = redundancyOf(instruction, result, plan.blockAt(op).warps());
    int64_t rows = result.elements() / result.getSizes().back();
    unsigned warps = plan.blockAt(op).warps();
    bool exchanges = instruction.issuer != Issuer::Thread && warps > 1 &&
                     rows < instruction.m * warps &&
                     plan.sites->behindOperands.contains(op->getResult(0));
    work += own;
    time += own * copies * timeOf(instruction.issuer) *
            (sharesRows             ? sharedRows
             : !exchanges           ? 1
             : rows < instruction.m ? sharedFewRows
                                    : sharedChain);
  }
  return work > 0 ? time / work : 1;
}

int64_t arithmeticOf(Operation *op) {
  constexpr int64_t exactFunction = 8;
  if (!isElementwise(op) || isa<arith::SelectOp>(op) || !isTile(op->getResult(0)) ||
      !getElementTypeOrSelf(op->getResult(0)).isF32())
    return 0;
  auto flags = dyn_cast<arith::ArithFastMathInterface>(op);
  bool isExact = isa<math::MathDialect>(op->getDialect()) && !isa<math::FmaOp>(op) &&
                 !(flags && bitEnumContainsAny(flags.getFastMathFlagsAttr().getValue(),
                                               arith::FastMathFlags::afn));
  return shapeOf(op->getResult(0)).elements() * (isExact ? exactFunction : 1);
}

/// How many blocks the grid has for each SM, if its size is a constant.
static std::optional<int64_t> wavesOf(const Sites &sites) {
  constexpr int64_t many = 1 << 20;
  int64_t points = 1;
  for (Value count : sites.grid ? sites.grid.getCounts() : ValueRange()) {
    std::optional<int64_t> known = getConstantIntValue(count);
    if (!known)
      return std::nullopt;
    points = std::min(many, points * std::clamp<int64_t>(*known, 1, many));
  }
  return llvm::divideCeil(points, sites.chip().processors);
}

/// A warp that is alone on its scheduler is slow at a long epilogue, so larger teams then win.
static double timeOfTeams(const Plan &plan) {
  constexpr int64_t longEpilogue = 8;
  if (plan.teams == 1)
    return 1;
  const Sites &sites = *plan.sites;
  if (wavesOf(sites) == 1)
    return idleTeam;
  // One team uses up the slots as fast as two blocks would, and has half as many.
  for (auto [site, read] : llvm::zip(sites.reads, plan.reads))
    if (site.loop && read.byProducer && read.stages < leastStagesOfTeams)
      return starvedTeams;
  int64_t arithmetic =
      llvm::sum_of(llvm::map_range(llvm::make_pointer_range(sites.grid.getOps()), arithmeticOf));
  bool isLong = arithmetic >= longEpilogue * shapeOf(sites.products[0]->getResult(0)).elements();
  return isLong && plan.warps > 1 << warpgroupBits ? withLargeTeams : withTeams;
}

static double timeOfRoles(const Plan &plan) {
  // A split sum has one wave. A producer still helps it if the threads are busy between products.
  bool isBusy =
      plan.hasIngredients || llvm::any_of(plan.products, std::mem_fn(&ProductPlan::isPromoted));
  if (plan.sumBlocks > 1 ? !isBusy : wavesOf(*plan.sites) == 1)
    return plan.hasProducer() ? idleProducer : 1;
  if (!plan.hasProducer())
    return plan.sites->chip().hasWarpgroups() ? noProducer : warpsWithNoProducer;
  return plan.isPersistent ? 1 : notPersistent;
}

/// Without a copy engine or buffer accesses, each bound that a loop still checks is a branch.
static double timeOfBounds(const Plan &plan) {
  const Chip &chip = plan.sites->chip();
  if (plan.splitsLoops || !plan.gainsBySplitting())
    return 1;
  return chip.copyEngines.empty() && !chip.nearImmediates ? unsplitBranches : unsplitLoops;
}

static double timeOfOverlap(const Plan &plan) {
  if (llvm::any_of(plan.products, std::mem_fn(&ProductPlan::overlaps)))
    return 1;
  ArrayRef products = plan.sites->products;
  bool isStaggered = plan.hasProducer() && plan.warps > 1 << warpgroupBits;
  return !isStaggered && products.size() == 2 && feedsOperandOf(products[0], products[1])
             ? noOverlapOfChain
             : noOverlap;
}

static bool consumersMakeCopies(const Plan &plan) {
  return llvm::any_of(llvm::zip(plan.sites->reads, plan.reads), [&](auto pair) {
    auto [site, read] = pair;
    return site.loop && !read.byProducer && read.route != Route::Tensor && plan.bufferOf(site);
  });
}

static double sumsPerThread(const Plan &plan, unsigned warps) {
  int64_t sums = 0;
  for (Operation *product : plan.sites->products)
    sums = std::max(sums, shapeOf(product->getResult(0)).elements());
  return double(sums) / (warps * plan.sites->chip().warpSize);
}

/// The registers that a thread which computes can have.
static int64_t mostRegistersOf(const Plan &plan, unsigned blocks) {
  const Chip &chip = plan.sites->chip();
  if (plan.hasProducer())
    return plan.consumerRegisters(blocks);
  int64_t most = std::min(chip.threadRegisters, chip.registers / plan.launchedThreads() / blocks);
  if (RolesOp roles = plan.sites->ownRoles)
    for (RoleAttr role : roles.getRoles().getAsRange<RoleAttr>())
      most = std::max<int64_t>(most, role.getRegisters().value_or(0));
  return most;
}

static unsigned blocksThatPay(const Plan &plan) {
  // Two blocks that unpack an operand hide each other's latencies. With more, the clusters grow,
  // and leave SMs idle: int4 weights take 25 us in clusters of 2, and 26 to 31 in those of 3 to 6.
  if (plan.sumBlocks > 1 && !plan.products.empty())
    return 1 + plan.hasIngredients;
  if (plan.sites->ownRoles || plan.teams > 1 || plan.groups > 1 || plan.hasMultiplier)
    return 1;
  // Two blocks of one consumer warpgroup hide each other's epilogues. More leave too few registers.
  if (plan.hasProducer())
    return 1 + (plan.warps == 1 << warpgroupBits);
  unsigned warps = plan.sumBlocks > 1      ? enoughAddingWarps
                   : plan.sites->isStencil ? enoughStencilWarps
                                           : enoughWarps;
  return std::max(1U, warps / plan.warps);
}

static unsigned blocksThatFit(const Plan &plan, const Constraints &constraints) {
  unsigned blocks = blocksThatPay(plan);
  blocks = std::min<int64_t>(
      {blocks, wavesOf(*plan.sites).value_or(blocks), constraints.blocksPerSm().value_or(blocks)});
  // Each block takes a power of two of columns.
  if (int64_t columns = plan.tensorColumns.atOnce())
    blocks = std::clamp<int64_t>(plan.sites->chip().tensorColumns / llvm::PowerOf2Ceil(columns), 1,
                                 blocks);
  while (blocks > 1 && (plan.estimate.sharedBytes > plan.sharedLimit(blocks) ||
                        plan.estimate.registers > mostRegistersOf(plan, blocks)))
    --blocks;
  return blocks;
}

void estimateTime(Plan &plan, unsigned usualWarps, const Constraints &constraints) {
  Estimate &estimate = plan.estimate;
  estimate.blocksPerSm = blocksThatFit(plan, constraints);
  estimate.mostRegisters = mostRegistersOf(plan, estimate.blocksPerSm);

  // wgmma runs by itself, and so needs fewer warps to keep the tensor cores busy.
  bool isAsync = llvm::any_of(plan.products, [](const ProductPlan &product) {
    return product.instruction->issuer == Issuer::Warpgroup;
  });
  unsigned resident = std::min(plan.warps * plan.teams * estimate.blocksPerSm,
                               isAsync ? enoughWarps / 2 : enoughWarps);
  double occupancy = 1 + (isAsync ? 0.4 : 1.6) / resident;
  double spills = 1 + double(std::max<int64_t>(0, estimate.registers - estimate.mostRegisters)) /
                          spillsThatDouble;
  double doubling = plan.hasMultiplier ? 1
                    : isAsync          ? doubledWarpgroups
                                       : 1 + doubledWarpsPerSum * sumsPerThread(plan, usualWarps);
  double warps = std::pow(doubling, std::max(0.0, std::log2(double(plan.warps) / usualWarps)));
  double stores = noTensorStore;
  for (const WritePlan &write : plan.writes)
    if (write.boxes)
      stores = write.hasSingleBox ? singleBox : 1;
  estimate.time = timeOfProducts(plan) * timeOfReads(plan) * timeOfBarriers(plan) * occupancy *
                  spills * warps * timeOfRoles(plan) * timeOfBounds(plan) * timeOfOverlap(plan) *
                  (plan.hasIngredients && !plan.stagesIngredients ? unstagedIngredients : 1) *
                  timeOfTeams(plan) * (plan.groups > 1 ? withGroups : 1) *
                  (plan.hasMultiplier ? withMultiplier : 1) *
                  (isAsync && consumersMakeCopies(plan) ? consumersCopy : 1) * stores *
                  (estimate.crampsScratch ? crampedScratch : 1);
}

} // namespace mlir::tile
