// When each read starts: how many iterations early, and how far down its loop.
#include "pipeline/schedule/Choices.h"

namespace mlir::tile {

/// Past four buffers the matmul gains nothing: see docs/performance.md.
constexpr unsigned mostAutoStages = 4;
/// Teams, a multiplier, and a block that shares a sum, are alone on their SM. They use up small
/// slots quickly, and nothing else hides the latency of their reads. Packed weights have small
/// slots too.
constexpr unsigned mostDeepStages = 8;

/// The registers that a thread can spare for tiles that wait. Where no product fills them, more
/// blocks on the SM hide a read's latency at less cost.
constexpr int64_t spareBesideProducts = 64, spareWhenStreaming = 4;

SmallVector<Depth> candidateDepths(const Plan &plan) {
  bool copies = false, loads = false, lands = false, hasOthers = false;
  for (auto [site, read] : llvm::zip(plan.sites->reads, plan.reads)) {
    bool isFree = site.loop && !site.orderedStages && !site.markedStages;
    copies |= isFree && read.isAsync();
    loads |= isFree && !read.isAsync();
    lands |= isFree && read.route == Route::Shared;
    hasOthers |= read.byProducer && !site.loop;
  }
  SmallVector<Depth> depths;
  bool isDeep = plan.teams > 1 || plan.hasMultiplier || plan.sumBlocks > 1 ||
                (plan.hasIngredients && plan.stagesIngredients);
  for (unsigned stages = isDeep ? mostDeepStages : mostAutoStages; stages;
       stages = copies ? stages - 1 : 0)
    for (auto [prefetch, matters] :
         {std::pair(Depth::IntoRings, true), {Depth::IntoRegisters, lands}, {Depth::Never, loads}})
      for (bool doubles : {true, false})
        if (matters && (doubles || hasOthers))
          depths.push_back({stages, prefetch, doubles});
  return depths;
}

namespace {

class StageChooser {
public:
  StageChooser(Plan &plan, Depth depth, const Constraints &constraints)
      : plan(plan), depth(depth), constraints(constraints) {}

  void choose(size_t number) {
    const ReadSite &site = plan.sites->reads[number];
    ReadPlan &read = plan.reads[number];
    ReadAttr wanted = constraints.read(number);
    std::optional<unsigned> ordered = wanted.getStages() ? wanted.getStages() : site.orderedStages;
    read.hasRing =
        wanted.getRing()
            ? isOn(wanted.getRing())
            : !isOn(wanted.getLate()) && (site.orderedStages || depth.prefetch == Depth::IntoRings);
    if (site.markedStages)
      read.stages = *site.markedStages, read.hasRing = true;
    else if (read.byProducer)
      read.stages =
          ordered.value_or(site.loop ? std::max(2U, depth.stages) : 1 + depth.doublesOthers);
    else if (site.loop && ordered != 1 && (ordered || site.isInnermost))
      read.stages = chooseInLoop(site, read, ordered);
  }

private:
  unsigned chooseInLoop(const ReadSite &site, const ReadPlan &read,
                        std::optional<unsigned> ordered) {
    constexpr StringLiteral missed = "not issued early";
    // An order overrides what is only unwise.
    bool isUnwise = site.whyNotEarly && site.whyNotEarly->id == RemarkId::DependentAddress;
    if (!site.canStartEarly && !(ordered && isUnwise)) {
      if (site.whyNotEarly)
        plan.misses.push_back({site.op, missed.str(), *site.whyNotEarly});
      return 1;
    }
    if (!constraints.allows("pipeline-loops", plan, site.op, missed))
      return 1;
    if (ordered || read.isAsync())
      return ordered.value_or(depth.stages);

    VectorType tile = site.op.getTileType();
    int64_t registers =
        tile.getNumElements() * storageBytes(tile) / 4 / plan.blockAt(site.op).threads();
    int64_t spare = site.loopProducts ? spareBesideProducts : spareWhenStreaming;
    int64_t &taken = waiting[site.loop];
    if (taken + registers > spare) {
      plan.misses.push_back(
          {site.op,
           missed.str(),
           {RemarkId::PrefetchRegisters, "it would hold " + std::to_string(registers) +
                                             " registers of each thread, and " +
                                             std::to_string(spare - taken) +
                                             " are spare; use smaller tiles, or tile.stages = 2"}});
      return 1;
    }
    if (depth.prefetch == Depth::Never)
      return 1;
    taken += registers;
    return 2;
  }

  Plan &plan;
  Depth depth;
  const Constraints &constraints;
  DenseMap<Operation *, int64_t> waiting; ///< The registers that each loop's early reads hold.
};

} // namespace

void chooseStages(Plan &plan, Depth depth, const Constraints &constraints) {
  StageChooser chooser(plan, depth, constraints);
  for (size_t number : llvm::seq(plan.reads.size()))
    chooser.choose(number);
}

bool chooseLateReads(Plan &plan, const Constraints &constraints) {
  if (constraints.disables("delay-reads"))
    return false;
  for (auto [number, site, read] : llvm::enumerate(plan.sites->reads, plan.reads))
    read.isLate = read.mayBeLate(site) && !isOff(constraints.read(number).getLate());
  return llvm::any_of(plan.reads, std::mem_fn(&ReadPlan::isLate));
}

} // namespace mlir::tile
