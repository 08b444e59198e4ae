// Which reads a producer warp starts, and which of those the blocks of a cluster share.
#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Buffers.h"
#include "pipeline/analysis/Dependences.h"
#include "pipeline/analysis/Neighbours.h"
#include "pipeline/analysis/Sums.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/schedule/Choices.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {

/// Whether a buffer that the source allocates holds nothing but what one read brings.
static bool holdsOnlyItsRead(const ReadSite &site, const AccessOrder &order) {
  auto fills = [](Operation *access) {
    return usesBuffer(access,
                      [](const SharedUse &use) { return use.writes() && use.beginsHere(); });
  };
  return site.ownBuffer->getBlock() == site.op->getBlock() &&
         llvm::count_if(accessesOf(site.ownBuffer), fills) == 1 &&
         (!isa<CopyAsyncOp>(site.op) || !order.mayFollowWrite(site.op));
}

/// The blocks that share a sum meet only once their producers have ended.
static bool followsSplitSum(const ReadSite &site, const Plan &plan) {
  const Timeline &timeline = plan.sites->timeline;
  return plan.sumBlocks > 1 && timeline.start(site.op) > timeline.end(findSum(plan.sites->grid));
}

/// With one slot in a loop, the producer and the consumers could wait for each other for ever.
static bool suitsProducer(const ReadSite &site, ReadAttr wanted, const Plan &plan) {
  bool hasOneSlot = site.loop && (site.orderedStages == 1 || wanted.getStages() == 1);
  return plan.sites->grid->isAncestor(site.op) && !hasOneSlot && !site.markedStages &&
         !followsSplitSum(site, plan) && wanted.getRole() != 0 &&
         (!site.ownBuffer || holdsOnlyItsRead(site, plan.sites->order));
}

/// Threads' copies are a producer's only if wgmma reads them, and their addresses need nothing that
/// the consumers write or hold in shared memory.
static bool suitsCopiers(const ReadSite &site, const Plan &plan) {
  auto isStaged = [&](Value x) { return plan.staging->contains(x); };
  return site.loop && !site.ownBuffer && plan.bufferOf(site)->feedsWarpgroups &&
         !plan.sites->order.mayFollowWrite(site.op) &&
         llvm::none_of(sourcesOf(placeOf(site.op)), isStaged);
}

/// What the bounds and the conditions around the producer's reads depend on.
static llvm::SetVector<Value> sourcesOfControl(const Plan &plan) {
  SmallVector<Value> control;
  for (auto [site, read] : llvm::zip(plan.sites->reads, plan.reads))
    for (Operation *op = site.op->getParentOp(); read.byProducer && op != plan.sites->grid;
         op = op->getParentOp())
      llvm::append_range(control, op->getOperands().take_front(3));
  return sourcesOf(control);
}

/// The two blocks of a cluster wait for each other at every copy, and one that has no tile of its
/// own skips only what follows them.
static Obstacle whyNotPaired(const Plan &plan) {
  GridOp grid = plan.sites->grid;
  Operation *lastUse = &grid.getBody()->front();
  for (auto [site, read] : llvm::zip(plan.sites->reads, plan.reads))
    if (read.byProducer)
      if (Operation *user = grid.getBody()->findAncestorOpInBlock(*plan.bufferOf(site)->lastUse);
          lastUse->isBeforeInBlock(user))
        lastUse = user;
  // Even its reads of a memref would race with its partner's writes to it.
  DenseSet<Value> written;
  grid.walk([&](AccessOpInterface access) {
    if (writesMemory(access))
      written.insert(viewOf(access).getArgument());
  });
  auto check = [&](Operation *op) {
    auto access = dyn_cast<AccessOpInterface>(op);
    return WalkResult(
        failure(access ? written.contains(viewOf(access).getArgument()) : isa<gpu::PrintfOp>(op)));
  };
  bool writesEarly = !lastUse->getNextNode();
  for (Operation *op = lastUse; op; op = op->getPrevNode())
    writesEarly |= op->walk(check).wasInterrupted();
  if (writesEarly)
    return obstacle(RemarkId::EarlyWrite,
                    "put all writes, and all reads of what is written, after the last product");
  llvm::SetVector<Value> sources = sourcesOfControl(plan);
  if (llvm::any_of(grid.getBody()->getArguments().take_back(2),
                   [&](Value point) { return sources.contains(point); }))
    return obstacle(RemarkId::UnevenNeighbours, "make the loops the same for neighbours");
  return std::nullopt;
}

/// The launch decides along which axis blocks pair, so each axis must have a read that it shares.
static void chooseMulticast(Plan &plan, const Constraints &constraints) {
  GridOp grid = plan.sites->grid;
  std::array<SmallVector<size_t>, 2> shared;
  for (auto [number, site] : llvm::enumerate(plan.sites->reads))
    if (plan.reads[number].byProducer && plan.reads[number].route == Route::Tensor &&
        site.op.getTileType().getRank() == 2 &&
        site.op.getTileType().getDimSize(0) % (pairedBlocks * swizzleRows) == 0)
      if (std::optional<unsigned> axis = axisThatShares(site.op, grid))
        shared[*axis].push_back(number);
  if (shared[0].empty() || shared[1].empty())
    return;
  // Small tiles serve small problems, where starting clusters costs 3% and saves less.
  constexpr int64_t leastSums = int64_t{128} * 128;
  int64_t sums = 0;
  for (Operation *product : plan.sites->products)
    sums += shapeOf(product->getResult(0)).elements();
  auto reads = llvm::to_vector(llvm::concat<size_t>(shared[0], shared[1]));
  auto isDemanded = [&](size_t number) { return isOn(constraints.read(number).getMulticast()); };
  // Blocks that scale each partial sum also hold each other up, which costs 5%.
  auto isScaled = [](const ProductPlan &one) { return one.partialSum.has_value(); };
  bool pays = sums >= leastSums && llvm::none_of(plan.products, isScaled);
  if (!pays && llvm::none_of(reads, isDemanded))
    return;
  if (Obstacle found = whyNotPaired(plan))
    return plan.misses.push_back({grid, noMulticast.str(), *found});
  if (constraints.allows("multicast", plan, grid, noMulticast))
    for (size_t number : reads)
      plan.reads[number].multicasts = !isOff(constraints.read(number).getMulticast());
}

bool chooseProducer(Plan &plan, const Constraints &constraints) {
  constexpr StringLiteral missed = "no producer warp";
  const Sites &sites = *plan.sites;
  const Chip &chip = sites.chip();
  constexpr unsigned groupWarps = 1 << warpgroupBits;
  if (!chip.registerTrade || !sites.grid || sites.ownRoles || plan.warps % groupWarps ||
      (plan.warps + groupWarps) * chip.warpSize > chip.maxThreads)
    return false;

  // It pays where a loop's copies feed the fastest kind of instruction that the chip has.
  SmallVector<size_t> reads;
  for (auto [number, site] : llvm::enumerate(sites.reads))
    if (plan.reads[number].isAsync() && plan.bufferOf(site) &&
        suitsProducer(site, constraints.read(number), plan) &&
        (plan.reads[number].route == Route::Tensor || suitsCopiers(site, plan)))
      reads.push_back(number);
  auto pays = [&](size_t number) {
    const ReadSite &site = sites.reads[number];
    return site.loop &&
           (chip.hasWarpgroups() ? plan.bufferOf(site)->feedsWarpgroups : site.loopProducts > 0);
  };
  if (llvm::none_of(reads, pays) ||
      !constraints.allows("specialize-warps", plan, sites.kernel, missed))
    return false;
  if (sites.makesCalls) {
    plan.misses.push_back({sites.kernel,
                           missed.str(),
                           {RemarkId::ProducerCall,
                            "warps that make calls cannot trade registers; remove no_inline"}});
    return false;
  }

  ProducerSlice slice;
  llvm::erase_if(reads, [&](size_t number) {
    Obstacle found = slice.add(sites.reads[number].op, plan.reads[number].engine());
    if (found)
      plan.misses.push_back(
          {sites.reads[number].op, "no producer warp can make this copy", *found});
    return found.has_value();
  });
  if (llvm::none_of(reads, pays))
    return false;
  for (size_t number : reads)
    plan.reads[number].byProducer = true;
  if (plan.sumBlocks > 1)
    return true;
  chooseMulticast(plan, constraints);
  // Where data says how much work an iteration is, the hardware deals them out more evenly.
  bool isRagged =
      llvm::any_of(sourcesOfControl(plan), [](Value x) { return x.getDefiningOp<LoadOp>(); });
  BoolAttr wanted = constraints.order().getPersistent();
  plan.isPersistent =
      (wanted ? isOn(wanted) : !isRagged) &&
      constraints.allows("persist-blocks", plan, sites.grid, "blocks do not persist");
  return true;
}

bool chooseDeliveredRows(Plan &plan, const Constraints &constraints) {
  DenseSet<Operation *> served;
  for (auto [site, read] : llvm::zip(plan.sites->reads, plan.reads))
    if (site.loop && read.byProducer)
      served.insert(site.loop);
  if (served.empty())
    return false;
  bool any = false;
  ProducerSlice slice;
  for (auto [number, site] : llvm::enumerate(plan.sites->reads)) {
    ReadAttr wanted = constraints.read(number);
    VectorType tile = site.op.getTileType();
    if (!served.contains(site.op->getParentOp()) ||
        !isTensorRow(tile.getShape(), storageBytes(tile)) || !isa<LoadOp>(site.op) ||
        plan.bufferOf(site) || plan.sites->neededEarly.contains(site.op->getResult(0)) ||
        wanted.getRoute().value_or(Route::Tensor) != Route::Tensor ||
        !suitsProducer(site, wanted, plan))
      continue;
    const Obstacle &uncopied = site.whyNotCopiedBy(Engine::Tensor);
    if (Obstacle found = uncopied ? uncopied : slice.add(site.op, Engine::Tensor)) {
      plan.misses.push_back({site.op, "the producer does not bring this row", *found});
      continue;
    }
    plan.reads[number] = {.route = Route::Tensor, .byProducer = true};
    any = true;
  }
  return any;
}

} // namespace mlir::tile
