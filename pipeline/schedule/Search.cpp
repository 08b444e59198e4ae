#include "pipeline/schedule/Search.h"

#include "pipeline/schedule/Choices.h"
#include "pipeline/schedule/CostModel.h"

namespace mlir::tile {

/// Adds to `plans` a copy of each, in which `choose` has made an optional choice.
static void fork(SmallVectorImpl<Plan> &plans, const Constraints &constraints,
                 bool (*choose)(Plan &, const Constraints &)) {
  for (size_t number : llvm::seq(plans.size())) {
    Plan with = plans[number];
    if (choose(with, constraints))
      plans.push_back(std::move(with));
    else
      plans[number].misses = std::move(with.misses);
  }
}

/// Weighs `plan`, and for as long as it would spill, the same without what costs a few registers.
static void weighWithFallbacks(Plan plan, function_ref<void(Plan &)> weigh) {
  auto spills = [&] { return plan.estimate.registers > plan.estimate.mostRegisters; };
  weigh(plan);
  if (spills() && plan.teams == 1 && std::exchange(plan.isPersistent, false))
    weigh(plan);
  if (spills() && std::exchange(plan.splitsLoops, false))
    weigh(plan);
}

/// Weighs every way to finish `begun`, whose instructions and buffers are settled.
static void forEachEnding(Plan begun, unsigned usualWarps, const Constraints &constraints,
                          function_ref<void(const Plan &)> weigh) {
  chooseReadRoutes(begun, constraints);
  SharedMemoryModel shared(begun);
  RegisterModel registers(begun);
  SmallVector<Plan, 1> plans{std::move(begun)};
  fork(plans, constraints, chooseProducer);
  fork(plans, constraints, chooseDeliveredRows);
  fork(plans, constraints, chooseTeams);
  fork(plans, constraints, chooseMultiplier);
  fork(plans, constraints, chooseTensorStores);
  fork(plans, constraints, chooseSingleBoxes);
  for (const Plan &shallow : llvm::reverse(plans))
    for (Depth depth : candidateDepths(shallow)) {
      SmallVector<Plan, 2> variants{shallow};
      chooseStages(variants[0], depth, constraints);
      fork(variants, constraints, chooseLateReads);
      for (Plan &variant : variants)
        shared.estimate(variant);
      fork(variants, constraints, chooseOverlaps);
      fork(variants, constraints, chooseGroups);
      for (Plan &variant : variants)
        weighWithFallbacks(std::move(variant), [&](Plan &one) {
          one.estimate.registers = registers.estimate(one);
          estimateTime(one, usualWarps, constraints);
          weigh(one);
        });
    }
}

void forEachPlan(const Sites &sites, const Constraints &constraints,
                 function_ref<void(const Plan &)> weigh) {
  Plan start = constraints.emptyPlan();
  chooseOrder(start, constraints);
  SmallVector<unsigned> counts =
      constraints.warps ? SmallVector<unsigned>{*constraints.warps} : candidateWarps(sites);
  for (unsigned warps : counts) {
    Plan plan = start;
    plan.warps = warps;
    chooseInstructions(plan, constraints);
    for (bool stagesIngredients : {true, false}) {
      plan.stagesIngredients = stagesIngredients;
      findStaging(plan, constraints);
      forEachEnding(plan, counts[0], constraints, weigh);
      if (!plan.hasIngredients)
        break;
    }
  }
}

} // namespace mlir::tile
