// Where a tile is converted, either of its two layouts could spread. From that tile a move offers
// the layout to each step that it reaches, through arithmetic, transposes, reductions, loops and
// branches. Each such step can take the offer or keep what it has, and a minimum cut finds the
// cheapest set to take it. So
//
//   load f16 -> extf -> mulf -> convert -> store      becomes      load f16 -> convert -> extf ...
//
// and likewise a conversion leaves a loop, or two that feed a sum become one after it.
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/inference/MinimumCut.h"
#include "pipeline/inference/Phases.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::tile {

/// These keep the time in proportion to the kernel's size.
constexpr size_t mostOffers = 256;
constexpr unsigned mostSweeps = 4;

/// What a pin has reached, and the control flow that carries the accumulator of a running product,
/// which nothing may read.
static DenseSet<Step *> fixedSteps(Assignment &assignment, const Preferences &preferences) {
  SetVector<Step *> found;
  for (Step &step : assignment.steps())
    if (isa_and_present<MmaAsyncOp>(step.op))
      found.insert(&step);
  for (size_t next = 0; next < found.size(); ++next)
    for (Value result : found[next]->results)
      for (Use use : assignment.usesOf(result))
        if (!use.step->op)
          found.insert(use.step);
  for (Step &step : assignment.steps())
    if (!step.results.empty() && preferences.pinOf(step.results[0]))
      found.insert(&step);
  return {found.begin(), found.end()};
}

namespace {
/// The layouts that have spread through each tile. To start there would repeat a move.
using Tried = DenseMap<Value, SmallVector<Layout, 1>>;

class Move {
public:
  Move(Assignment &assignment, const Costs &costs, const DenseSet<Step *> &fixed, Tried &tried)
      : assignment(assignment), costs(costs), fixed(fixed), tried(tried) {}

  /// Whether spreading `layout` from `tile` changed anything.
  bool spread(Value tile, const Layout &layout) && {
    if (llvm::is_contained(tried[tile], layout))
      return false;
    offerAround(tile, layout);
    for (size_t next = 0; next < offers.size(); ++next) {
      auto [step, offer] = offers.begin()[next];
      for (Value result : step->results)
        offerAround(result, assignment.made(*step, offer.layout));
      for (OpOperand *operand : step->operands)
        offerAround(operand->get(), assignment.needed({step, operand}, offer.layout));
    }

    for (const auto &[step, offer] : offers)
      if (step->op)
        chargeEither(offer.choice, costs.work(step->op, step->layout),
                     costs.work(step->op, offer.layout));
    for (Value reached : tiles)
      chargeBridges(reached);

    llvm::BitVector taken = std::move(cut).solve();
    bool changed = false;
    for (const auto &[step, offer] : offers)
      if (taken[offer.choice])
        step->layout = offer.layout, changed = true;
    return changed;
  }

private:
  using Choice = MinimumCut::Choice;
  struct Offer {
    Layout layout;
    Choice choice;
  };

  void offer(Step *step, Layout layout) {
    if (offers.size() < mostOffers && !offers.contains(step) && !fixed.contains(step) &&
        layout != step->layout && (!step->op || canWorkIn(step->op, layout)))
      offers.insert({step, {std::move(layout), cut.addChoice()}});
  }

  /// Offers the steps that make and use `tile` the layouts in which they would have it in `layout`.
  void offerAround(Value tile, const Layout &layout) {
    if (isSplat(tile) || !tiles.insert(tile))
      return;
    if (offers.size() < mostOffers / 2)
      tried[tile].push_back(layout);
    // A reduction's layout does not follow from its result's, nor a broadcast's from its source's.
    if (Step *maker = assignment.makerOf(tile); !maker->op || !leadingOperand(maker->op))
      offer(maker, layout);
    for (auto [user, operand] : assignment.usesOf(tile)) {
      std::optional<LinearMap> source = user->op ? sourceIndexOf(user->op) : std::nullopt;
      if (source && !source->ignored())
        offer(user,
              layout.mapped(source->inverse(layout.shape().indexBits()), user->layout.shape()));
      else if (!source && user->layout.shape() == layout.shape())
        offer(user, layout);
    }
  }

  /// A step that has no offer declines one of the layout that it has.
  Offer offerTo(Step *step) const {
    const auto *found = offers.find(step);
    return found == offers.end() ? Offer{step->layout, MinimumCut::no} : found->second;
  }

  void chargeEither(Choice choice, Cost ifDeclined, Cost ifTaken) {
    cut.charge(MinimumCut::yes, choice, ifDeclined - ifTaken);
    cut.charge(choice, MinimumCut::no, ifTaken - ifDeclined);
  }

  /// The choices on which it depends whether any use needs a tile in one layout.
  struct Demand {
    Layout layout;
    bool isCertain = false;
    SmallVector<Choice> unlessTaken, ifTaken;
  };

  SmallVector<Demand> demandsOn(Value tile) const {
    SmallVector<Demand> demands;
    auto demandFor = [&](const Layout &layout) -> Demand & {
      auto *found = llvm::find_if(demands, [&](const Demand &one) { return one.layout == layout; });
      return found == demands.end() ? demands.emplace_back(layout) : *found;
    };
    for (Use use : assignment.usesOf(tile)) {
      Offer offer = offerTo(use.step);
      Layout now = assignment.needed(use), then = assignment.needed(use, offer.layout);
      if (now == then) {
        demandFor(now).isCertain = true;
      } else {
        demandFor(now).unlessTaken.push_back(offer.choice);
        demandFor(then).ifTaken.push_back(offer.choice);
      }
    }
    return demands;
  }

  /// All uses that need one layout share one bridge. Among three layouts a cut cannot express every
  /// saving, and then charges too much for a change: what it finds is never worse than what was.
  void chargeBridges(Value tile) {
    Step *maker = assignment.makerOf(tile);
    Offer offer = offerTo(maker);
    for (const Demand &demand : demandsOn(tile)) {
      Cost now = costs.bridge(tile, assignment.made(*maker), demand.layout).cost;
      Cost then = costs.bridge(tile, assignment.made(*maker, offer.layout), demand.layout).cost;
      if (demand.isCertain) {
        chargeEither(offer.choice, now, then);
        continue;
      }
      Choice allLeave = cut.addChoice(), anyComes = cut.addChoice();
      for (Choice use : demand.unlessTaken)
        cut.imply(allLeave, use);
      cut.charge(MinimumCut::yes, allLeave, now);
      cut.charge(offer.choice, allLeave, then - now);
      for (Choice use : demand.ifTaken)
        cut.imply(use, anyComes);
      cut.charge(anyComes, MinimumCut::no, then);
      cut.charge(anyComes, offer.choice, now - then);
    }
  }

  Assignment &assignment;
  const Costs &costs;
  const DenseSet<Step *> &fixed;
  Tried &tried;
  llvm::MapVector<Step *, Offer> offers;
  SetVector<Value> tiles;
  MinimumCut cut;
};
} // namespace

void moveConversions(Assignment &assignment, const Preferences &preferences, const Costs &costs) {
  DenseSet<Step *> fixed = fixedSteps(assignment, preferences);
  Tried tried;
  auto improve = [&](Step &step, Value tile) {
    Layout made = assignment.made(step);
    return llvm::any_of(assignment.requestsFor(tile), [&](const Request &request) {
      Costs::Bridge bridge = costs.bridge(tile, made, request.layout);
      return bridge.cost && bridge.converts &&
             (Move(assignment, costs, fixed, tried).spread(tile, request.layout) ||
              Move(assignment, costs, fixed, tried).spread(tile, made));
    });
  };
  bool changed = true;
  for (unsigned sweep = 0; sweep < mostSweeps && std::exchange(changed, false); ++sweep) {
    tried.clear();
    for (Step &step : assignment.steps())
      for (Value tile : step.results)
        changed |= improve(step, tile);
  }
}

} // namespace mlir::tile
