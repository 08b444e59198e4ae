#include "pipeline/schedule/Plan.h"

namespace mlir::tile {

/// Registers move only between whole warpgroups, so a producer takes one, even if it uses only one
/// thread. So does a multiplier.
constexpr unsigned producerWarps = 1 << warpgroupBits;

BlockShape Plan::blockAt(Operation *op) const {
  Region *role = sites->ownRoles ? roleAround(op) : nullptr;
  return role ? blockOfRole(*role) : BlockShape::of(sites->chip().warpSize, warps);
}

const StagedTile *Plan::bufferOf(const ReadSite &site) const {
  Value key = site.ownBuffer             ? site.ownBuffer.getResult()
              : site.op->getNumResults() ? site.op->getResult(0)
                                         : Value();
  const auto *found = staging->find(key);
  return found == staging->end() ? nullptr : &found->second;
}

bool Plan::splitsConsumersLoops() const {
  return sites->masksInLoops || llvm::any_of(llvm::zip(sites->reads, reads), [](auto pair) {
           auto [site, read] = pair;
           return site.loop && read.route != Route::Tensor && !read.byProducer;
         });
}

unsigned Plan::launchedThreads() const {
  return (warps * teams + (hasProducer() + hasMultiplier) * producerWarps) * sites->chip().warpSize;
}

static unsigned leftForConsumers(const Plan &plan, unsigned producer, unsigned blocksPerSm) {
  const Chip &chip = plan.sites->chip();
  unsigned each = startingRegisters(chip, plan.launchedThreads(), blocksPerSm);
  unsigned spare = each - std::min(each, producer) +
                   (plan.hasMultiplier ? each - std::min(each, chip.registerTrade->multiplier) : 0);
  unsigned gained = spare * producerWarps / (plan.warps * plan.teams);
  return std::min<unsigned>(plan.roleRegisters[0].value_or(chip.registerTrade->most),
                            llvm::alignDown(each + gained, chip.registerTrade->unit));
}

unsigned Plan::producerRegisters(unsigned blocksPerSm) const {
  // The estimate leaves out an epilogue's temporaries. Where warps multiply, those take the place
  // of the operands. Sums that come from tensor memory all at once, to be exchanged, take more.
  int64_t margin = !sites->chip().hasWarpgroups()            ? 0
                   : sumBlocks > 1 && tensorColumns.inTurn() ? 72
                                                             : 40;
  const RegisterTrade &trade = *sites->chip().registerTrade;
  unsigned least = hasCopiers()   ? trade.leastCopier
                   : hasCluster() ? trade.multicastProducer
                                  : trade.producer;
  // One that finds its tiles in bands, and has more than two reads, spills without one more unit.
  if (least == trade.producer && bandRows > 1 && !roleRegisters[0] &&
      llvm::count_if(reads, std::mem_fn(&ReadPlan::byProducer)) > 2 &&
      estimate.registers <= leftForConsumers(*this, least + trade.unit, blocksPerSm))
    least += trade.unit;
  // Nor is one more block on an SM worth that spill.
  if (least == trade.producer && bandRows > 1 && !roleRegisters[0] && blocksPerSm > 1)
    least = trade.multicastProducer;
  unsigned wanted = hasCopiers() ? trade.mostCopier : trade.roomyProducer;
  auto canSpare = [&] {
    return !roleRegisters[0] &&
           wanted <= startingRegisters(sites->chip(), launchedThreads(), blocksPerSm) &&
           estimate.registers + margin <= leftForConsumers(*this, wanted, blocksPerSm);
  };
  // With the least, a producer that finds its tiles in bands spills.
  unsigned next = bandRows > 1 ? trade.multicastProducer : least;
  while (wanted > least && !canSpare())
    wanted = hasCopiers() ? wanted - trade.unit : wanted > next ? next : least;
  return roleRegisters[producerRole].value_or(wanted);
}

unsigned Plan::consumerRegisters(unsigned blocksPerSm) const {
  return leftForConsumers(*this, producerRegisters(blocksPerSm), blocksPerSm);
}

int64_t Plan::sharedLimit(unsigned blocksPerSm) const {
  const Chip &chip = sites->chip();
  int64_t all = std::max(chip.processorSharedBytes, chip.sharedBytes + chip.sharedReserve);
  int64_t share = std::min(chip.sharedBytes, all / blocksPerSm - chip.sharedReserve);
  return std::min<int64_t>(share, mostSharedBytes.value_or(share));
}

static SmallVector<RoleAttr> rolesOf(const Plan &plan, Builder &b) {
  auto role = [&](unsigned warps, std::optional<unsigned> registers, BoolAttr oneThread,
                  unsigned teams = 1) {
    return b.getAttr<RoleAttr>(warps, registers, oneThread,
                               teams > 1 ? std::optional(teams) : std::nullopt,
                               plan.groups > 1 ? std::optional(plan.groups) : std::nullopt);
  };
  if (!plan.hasProducer())
    return {role(plan.warps, std::nullopt, nullptr)};
  unsigned consumers = plan.consumerRegisters(plan.estimate.blocksPerSm);
  // Where each thread starts with all that it can use, there is nothing to trade.
  bool trades = plan.roleRegisters[0] || plan.roleRegisters[producerRole] ||
                consumers > startingRegisters(plan.sites->chip(), plan.launchedThreads(),
                                              plan.estimate.blocksPerSm);
  auto ifTraded = [&](unsigned count) { return trades ? std::optional(count) : std::nullopt; };
  SmallVector roles{role(plan.warps, ifTraded(consumers), nullptr, plan.teams),
                    role(producerWarps, ifTraded(plan.producerRegisters(plan.estimate.blocksPerSm)),
                         b.getBoolAttr(!plan.hasCopiers()))};
  if (plan.hasMultiplier)
    roles.push_back(role(producerWarps, ifTraded(plan.sites->chip().registerTrade->multiplier),
                         b.getBoolAttr(true)));
  return roles;
}

ScheduleAttr Plan::toAttribute() const {
  Builder b(sites->kernel);
  // A switch is shown where it is on, or could be.
  auto shown = [&](bool applies, bool value) { return applies ? b.getBoolAttr(value) : nullptr; };
  bool produces = hasProducer();
  SmallVector<ProductAttr> productEntries;
  for (auto [op, plan] : llvm::zip(sites->products, products)) {
    StringAttr given = ProductOpInterface(op).getInstructionAttr();
    productEntries.push_back(
        b.getAttr<ProductAttr>(given ? given : b.getStringAttr(plan.instruction->name),
                               shown(produces && !productEntries.empty(), plan.overlaps),
                               shown(plan.overlaps, plan.takesTurns)));
  }
  SmallVector<ReadAttr> readEntries;
  for (auto [site, plan] : llvm::zip(sites->reads, reads))
    readEntries.push_back(b.getAttr<ReadAttr>(
        plan.route, site.markedStages ? std::nullopt : std::optional(plan.stages),
        shown(plan.route == Route::Shared && plan.stages > 1, plan.hasRing),
        produces ? std::optional(plan.byProducer ? producerRole : 0) : std::nullopt,
        shown(plan.byProducer, plan.multicasts), shown(plan.mayBeLate(site), plan.isLate)));
  auto writeEntries = llvm::map_to_vector(writes, [&](const WritePlan &plan) {
    return b.getAttr<WriteAttr>(plan.boxes ? Route::Tensor : Route::Registers,
                                shown(plan.hasSingleBox, true));
  });
  auto order =
      b.getAttr<OrderAttr>(bandRows, shown(longestFirst, true), shown(produces, isPersistent),
                           sumBlocks > 1 ? std::optional(sumBlocks) : std::nullopt);
  ScheduleAttr given = scheduleOrEmpty(sites->kernel);
  // Only roles that trade registers depend on their block's having company.
  return b.getAttr<ScheduleAttr>(rolesOf(*this, b), productEntries, readEntries, writeEntries,
                                 order, shown(sites->hasLoops, splitsLoops), estimate.blocksPerSm,
                                 sharedLimit(produces ? estimate.blocksPerSm : 1),
                                 given.getSplitRows(), given.getSharedBins(), given.getStencil(),
                                 given.getVariants());
}

} // namespace mlir::tile
