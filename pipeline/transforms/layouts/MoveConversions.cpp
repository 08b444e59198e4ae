// Where a tile is converted, either of its two layouts could spread. From that tile a move offers
// the layout to each step that it reaches, through arithmetic, transposes, reductions, loops and
// branches. Each such step can take the offer or keep what it has, and a minimum cut finds the
// cheapest set to take it. So
//
//   load f16 -> extf -> mulf -> convert -> store      becomes      load f16 -> convert -> extf ...
//
// and likewise a conversion leaves a loop, or two that feed a sum become one after it.
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/transforms/layouts/MinimumCut.h"
#include "pipeline/transforms/layouts/Phases.h"

#include "llvm/ADT/MapVector.h"

#include <map>

namespace mlir::tile {

/// These keep the time in proportion to the kernel's size.
constexpr size_t mostOffers = 8192;
constexpr unsigned mostSweeps = 4;

namespace {
/// What all the moves in a kernel share.
struct Ground {
  Assignment &assignment;
  const Preferences &preferences;
  const Costs &costs;
  /// The layouts that the kernel's steps began with, by their tiles' sizes.
  std::map<SmallVector<int64_t>, SmallVector<Layout>> known;
  /// Those that have spread through each tile. To start there would repeat a move.
  DenseMap<Value, SmallVector<Layout, 1>> tried{};

  SmallVector<Layout> &knownFor(const Step &step) {
    return known[llvm::to_vector(step.layout.shape().getSizes())];
  }

  /// Control flow computes nothing, and so is free of the pins that reach it.
  bool isFixed(const Step &step) const {
    return llvm::any_of(step.results, [&](Value tile) {
      return preferences.isRunning(tile) || (step.op && preferences.pinOf(tile));
    });
  }
};

class Move {
public:
  explicit Move(Ground &ground)
      : ground(ground), assignment(ground.assignment), costs(ground.costs) {}

  /// Whether spreading `layout` from `tile` changed anything.
  bool spread(Value tile, const Layout &layout) && {
    if (llvm::is_contained(ground.tried[tile], layout))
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
    if (offers.size() < mostOffers && !offers.contains(step) && !ground.isFixed(*step) &&
        layout != step->layout && (!step->op || canWorkIn(step->op, layout)))
      offers.insert({step, {std::move(layout), cut.addChoice()}});
  }

  /// Offers the steps that make and use `tile` the layouts in which they would have it in `layout`.
  void offerAround(Value tile, const Layout &layout) {
    if (isSplat(tile) || !tiles.insert(tile))
      return;
    if (offers.size() < mostOffers / 2)
      ground.tried[tile].push_back(layout);
    Step *maker = assignment.makerOf(tile);
    if (isa_and_present<ReduceOp>(maker->op))
      offerKnown(maker, [&](const Layout &one) { return assignment.made(*maker, one) == layout; });
    else if (!maker->op || !leadingOperand(maker->op))
      offer(maker, layout);
    for (Use use : assignment.usesOf(tile)) {
      Step *user = use.step;
      std::optional<LinearMap> source = user->op ? sourceIndexOf(user->op) : std::nullopt;
      if (source && source->ignored())
        offerKnown(user, [&](const Layout &one) { return assignment.needed(use, one) == layout; });
      else if (source)
        offer(user,
              layout.mapped(source->inverse(layout.shape().indexBits()), user->layout.shape()));
      else if (user->layout.shape() == layout.shape())
        offer(user, layout);
    }
  }

  /// Many layouts of a reduction give one of its result, and likewise of a broadcast and its
  /// source.
  void offerKnown(Step *step, function_ref<bool(const Layout &)> suits) {
    ArrayRef<Layout> known = ground.knownFor(*step);
    if (const auto *found = llvm::find_if(known, suits);
        found != known.end() && !suits(step->layout))
      offer(step, *found);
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

  Ground &ground;
  Assignment &assignment;
  const Costs &costs;
  llvm::MapVector<Step *, Offer> offers;
  SetVector<Value> tiles;
  MinimumCut cut;
};
} // namespace

void moveConversions(Assignment &assignment, const Preferences &preferences, const Costs &costs) {
  Ground ground{assignment, preferences, costs};
  for (const Step &step : assignment.steps())
    if (SmallVector<Layout> &known = ground.knownFor(step); !llvm::is_contained(known, step.layout))
      known.push_back(step.layout);
  auto improve = [&](Step &step, Value tile) {
    Layout made = assignment.made(step);
    return llvm::any_of(assignment.requestsFor(tile), [&](const Request &request) {
      Costs::Bridge bridge = costs.bridge(tile, made, request.layout);
      return bridge.cost && bridge.converts &&
             (Move(ground).spread(tile, request.layout) || Move(ground).spread(tile, made));
    });
  };
  bool changed = true;
  for (unsigned sweep = 0; sweep < mostSweeps && std::exchange(changed, false); ++sweep) {
    ground.tried.clear();
    for (Step &step : assignment.steps())
      for (Value tile : step.results)
        changed |= improve(step, tile);
  }
}

} // namespace mlir::tile
