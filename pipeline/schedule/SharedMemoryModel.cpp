// The shared memory that a plan will take.
#include "pipeline/analysis/Operands.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/analysis/Sums.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/schedule/CostModel.h"

#include "mlir/IR/Matchers.h"

namespace mlir::tile {

/// With less than this, a conversion spends its time at barriers.
static int64_t wantedScratch(Value tile, const Chip &chip) {
  return std::min(paddedBytes(tile), chip.sharedBytes / 16);
}

SharedMemoryModel::SharedMemoryModel(const Plan &plan) {
  const Timeline &timeline = plan.sites->timeline;
  tenants = tenantsOf(plan.sites->kernel, timeline);
  for (auto [number, tenant] : llvm::enumerate(tenants))
    for (Value buffer : tenant.op->getResults())
      if (const auto *own = plan.staging->find(buffer); own != plan.staging->end())
        tenantOf[&own->second] = number;
  for (const auto &[value, tile] : *plan.staging)
    if (isTile(value)) {
      unsigned birth = timeline.birthOf(value);
      tenantOf[&tile] = tenants.size();
      tenants.push_back({nullptr, tile.size, birth, std::max(birth, timeline.end(tile.lastUse))});
    }
  if (plan.sumBlocks > 1) {
    scf::ForOp sum = findSum(plan.sites->grid);
    // The parts meet where the total is first needed. If one block finishes alone, it keeps them.
    bool isByRows = !storesByRows(sum).empty();
    unsigned moment =
        isByRows ? timeline.start(firstUseOf(sum)) : timeline.birthOf(sum.getResult(0));
    tenants.push_back(
        {nullptr, footprintOfParts(sum), moment, isByRows ? moment : timeline.length()});
  }
  findScratch(plan);
}

static bool isStagedView(Value tile, const Staging &staging) {
  while (isViewOfTile(tile.getDefiningOp()) && !staging.contains(tile))
    tile = tile.getDefiningOp()->getOperand(0);
  const auto *found = staging.find(tile);
  return found != staging.end() && !found->second.hasOtherUses;
}

/// Whether a tile only goes round a loop as an accumulator, and so keeps the product's layout.
static bool isOnlyAccumulated(Value tile) {
  if (!tile.hasOneUse())
    return false;
  OpOperand &use = *tile.use_begin();
  if (isa<BlockArgument>(tile))
    return isProduct(use.getOwner()) && use.getOperandNumber() == 2;
  Operation *op = tile.getDefiningOp();
  return isProduct(op) && isa<BlockArgument>(op->getOperand(2)) &&
         isa<scf::YieldOp>(use.getOwner());
}

void SharedMemoryModel::findScratch(const Plan &plan) {
  const Sites &sites = *plan.sites;
  auto note = [&](Value tile) {
    Operation *op = tile.getDefiningOp();
    bool isLoadedAndStaged = isTile(tile) && isStagedView(tile, *plan.staging) &&
                             (isViewOfTile(op) || isa_and_present<LoadOp>(op));
    if (!isTile(tile) || isLoadedAndStaged || isOnlyAccumulated(tile) ||
        matchPattern(tile, m_Constant()))
      return;
    Operation *holder = op ? op : tile.getParentBlock()->getParentOp();
    int64_t element = storageBytes(tile.getType()), bytes = paddedBytes(tile);
    int64_t least = std::min(bytes, element << plan.blockAt(holder).threadBits());
    unsigned moment = sites.timeline.birthOf(tile);
    // Partial results, slices and old values pass through memory while their op runs.
    if (isa_and_present<ReduceOp, ScanOp>(op))
      scratches.push_back({moment - 1, element << plan.blockAt(op).threadBits(), 0});
    else if (isa_and_present<SliceOp>(op))
      scratches.push_back({moment - 1, paddedBytes(op->getOperand(0)), 0});
    else if (isa_and_present<AtomicOp>(op) && !tile.use_empty())
      least = bytes;
    // Where the rest follows element by element, a conversion goes to the tile that anchors it.
    bool anchors = op && (isa<LoadOp, AtomicOp, ConvertLayoutOp>(op) || isViewOfTile(op));
    scratches.push_back({moment, least, anchors ? wantedScratch(tile, sites.chip()) : 0});
  };
  sites.kernel.walk([&](Operation *op) {
    llvm::for_each(op->getResults(), note);
    for (Region &region : op->getRegions())
      llvm::for_each(region.getArguments(), note);
  });
}

void SharedMemoryModel::estimate(Plan &plan) const {
  const Sites &sites = *plan.sites;
  const Timeline &timeline = sites.timeline;
  SmallVector<Tenant> all = tenants;
  for (Tenant &tenant : all)
    tenant.teams = std::max(tenant.teams, plan.teams);
  // A producer's threads may have to convert the layout of their indices.
  int64_t commonBytes =
      plan.hasCopiers() ? int64_t{sizeof(int64_t)} * (sites.chip().warpSize << warpgroupBits) : 0;
  // Tensor memory has an address, and barriers for its products and for its return.
  commonBytes += plan.tensorColumns.inTurn() ? 8 * mbarrierBytes : 0;
  for (auto [site, read] : llvm::zip(sites.reads, plan.reads)) {
    const StagedTile *buffer = plan.bufferOf(site);
    if (read.route == Route::Tensor || read.byProducer)
      commonBytes += mbarrierBytes * (2 * read.slots() + (plan.teams > 1));
    if (VectorType row = site.op.getTileType(); !buffer && read.byProducer)
      all.push_back({nullptr,
                     {read.slots() * row.getNumElements() * storageBytes(row), bankLineBytes},
                     0,
                     timeline.length()});
    if (!buffer)
      continue;
    Tenant &tenant = all[tenantOf.at(buffer)];
    tenant.size.bytes *= read.slots();
    if (read.multicasts && plan.hasMultiplier)
      tenant.size.bytes /= pairedBlocks;
    if (read.byProducer)
      tenant.from = 0, tenant.until = timeline.length(), tenant.teams = 1;
    else if (read.isLate)
      tenant.from = timeline.start(site.latestPlace);
    else if (read.slots() > 1)
      tenant.from = std::min(tenant.from, timeline.start(site.loop)),
      tenant.until = std::max(tenant.until, timeline.end(site.loop));
  }
  for (const WritePlan &write : plan.writes)
    if (BufferType boxes = write.boxes)
      all.push_back({nullptr,
                     {boxes.getSlots() * boxes.getSlotBytes(), boxes.getAlignment()},
                     0,
                     timeline.length(),
                     /*goesLast=*/false,
                     plan.teams});
  all.push_back({nullptr, {commonBytes, mbarrierBytes}, 0, timeline.length()});

  // What is in use at each moment. It refuses early what would take long to pack.
  SmallVector<int64_t> used(timeline.length() + 2);
  for (const Tenant &tenant : all) {
    used[tenant.from] += tenant.teams * tenant.size.bytes;
    used[tenant.until + 1] -= tenant.teams * tenant.size.bytes;
  }
  std::partial_sum(used.begin(), used.end(), used.begin());
  int64_t limit = sites.chip().sharedBytes, total = *llvm::max_element(used);
  if (total <= limit)
    total = pack(all);

  int64_t packed = total;
  for (const Scratch &scratch : scratches) {
    total = std::max<int64_t>(total, llvm::alignTo(used[scratch.moment], maxAccessBytes) +
                                         plan.teams * scratch.leastBytes);
    // Near the limit, the free bytes may lie in pieces that are each too small.
    if (packed <= limit &&
        (plan.teams > 1 || packed + scratch.leastBytes + maxAccessBytes > limit) &&
        roomAt(all, scratch.moment, limit, plan.teams) < scratch.leastBytes)
      total = std::max(total, limit + 1);
    plan.estimate.crampsScratch |= used[scratch.moment] + plan.teams * scratch.wantedBytes > limit;
  }
  // Threads write a product's result in whole lines only after a conversion.
  for (auto [site, write] : llvm::zip(sites.writes, plan.writes))
    if (Value tile = site.op.getValue(); !write.boxes && !plan.products.empty())
      plan.estimate.crampsScratch |=
          used[timeline.birthOf(tile)] + plan.teams * wantedScratch(tile, sites.chip()) > limit;
  plan.estimate.sharedBytes = total;
}

} // namespace mlir::tile
