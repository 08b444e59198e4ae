#include "pipeline/schedule/Alternatives.h"

#include "pipeline/schedule/Search.h"

namespace mlir::tile {
namespace {

/// The fields of a schedule that an alternative may fix.
struct Decision {
  SmallVector<RoleAttr> roles;
  SmallVector<ProductAttr> products;
  SmallVector<ReadAttr> reads;
  SmallVector<WriteAttr> writes;
  OrderAttr grid;

  /// It keeps the rewrites that the kernel has had, and its variants.
  ScheduleAttr addedTo(ScheduleAttr given) const {
    MLIRContext *context = given.getContext();
    return ScheduleAttr::get(context, roles, products, reads, writes, grid, {}, {}, {},
                             given.getSplitRows(), given.getSharedBins(), given.getStencil(),
                             BoolAttr::get(context, true));
  }
};

/// Those that the cost model makes, each by itself.
SmallVector<Decision, 0> weighedDecisionsOf(const Plan &plan) {
  ScheduleAttr whole = plan.toAttribute();
  MLIRContext *context = whole.getContext();
  Decision roles, overlaps, routes, depths, stores;
  roles.roles.assign(whole.getRoles().size(), RoleAttr::get(context, {}, {}, {}, {}, {}));
  roles.roles[0] = RoleAttr::get(context, plan.warps, {}, {},
                                 plan.hasProducer() ? std::optional(plan.teams) : std::nullopt,
                                 whole.getRoles()[0].getGroups());
  for (const ProductPlan &product : plan.products)
    overlaps.products.push_back(
        ProductAttr::get(context, {}, BoolAttr::get(context, product.overlaps), {}));
  for (ReadAttr read : whole.getReads()) {
    routes.reads.push_back(ReadAttr::get(context, read.getRoute(), {}, {}, {}, {}, {}));
    depths.reads.push_back(
        ReadAttr::get(context, {}, read.getStages(), {}, {}, {}, read.getLate()));
  }
  for (WriteAttr write : whole.getWrites())
    stores.writes.push_back(WriteAttr::get(context, write.getRoute(), {}));
  return {roles, overlaps, routes, depths, stores};
}

/// The opposites of the choices that follow a rule, and so have no estimate.
SmallVector<Decision, 0> oppositesOfRules(const Plan &plan) {
  MLIRContext *context = plan.sites->kernel->getContext();
  BoolAttr off = BoolAttr::get(context, false);
  SmallVector<Decision, 0> opposites;
  if (plan.hasCluster())
    opposites.emplace_back().reads.assign(plan.reads.size(),
                                          ReadAttr::get(context, {}, {}, {}, {}, off, {}));
  if (plan.bandRows > 1)
    opposites.push_back({.grid = OrderAttr::get(context, plan.bandRows / 2, {}, {}, {})});
  return opposites;
}

} // namespace

SmallVector<ScheduleAttr> alternativeSchedules(func::FuncOp kernel, const Target &target) {
  ScheduleAttr given = scheduleOrEmpty(kernel);
  FailureOr<Sites> sites = Sites::find(kernel, target);
  if (failed(sites) || sites->ownRoles || fixesChoices(given) || isOff(given.getVariants()))
    return {};
  FailureOr<Constraints> constraints = Constraints::of(*sites);
  if (failed(constraints))
    return {};
  std::vector<Plan> plans;
  forEachPlan(*sites, *constraints, [&](const Plan &plan) {
    if (plan.estimate.sharedBytes <= target.chip.sharedBytes &&
        constraints->breachesOf(plan).empty())
      plans.push_back(plan);
  });
  llvm::stable_sort(plans,
                    [](const Plan &x, const Plan &y) { return x.estimate.time < y.estimate.time; });

  // A decision leads to the first plan that has it. So one new decision is enough to name a plan.
  SmallVector<ScheduleAttr> alternatives;
  DenseSet<ScheduleAttr> seen;
  for (const Plan &plan : plans) {
    SmallVector<ScheduleAttr> fresh;
    for (const Decision &decision : weighedDecisionsOf(plan))
      if (ScheduleAttr schedule = decision.addedTo(given); seen.insert(schedule).second)
        fresh.push_back(schedule);
    if (&plan == &plans.front())
      for (const Decision &decision : oppositesOfRules(plan))
        alternatives.push_back(decision.addedTo(given));
    else if (!fresh.empty())
      alternatives.push_back(fresh.front());
  }
  return alternatives;
}

} // namespace mlir::tile
