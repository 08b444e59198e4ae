// Backwards, each op takes a layout and so asks its operands for theirs. An op's users have all
// asked by then. It works in the layout that they want if that needs no conversion further up, and
// otherwise keeps its preference.
#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Dependences.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/transforms/layouts/Phases.h"

namespace mlir::tile {

/// The same elements in each warp, with lanes that held copies holding what other registers did.
static Layout dealtToLanes(const Layout &layout) {
  SmallVector<Bits> threads(layout.threads().getImages()), spare = splitBits(layout.registerBits());
  for (Bits &lane : MutableArrayRef(threads).take_front(layout.lanes().size()))
    if (!lane && !spare.empty())
      lane = spare.pop_back_val();
  return {layout.shape(), LinearMap(threads), unsigned(layout.lanes().size())};
}

namespace {
class Proposer {
public:
  Proposer(Assignment &assignment, const Preferences &preferences, const Target &target)
      : assignment(assignment), preferences(preferences), target(target) {}

  void propose(Block &block) {
    auto isOwn = [](Operation &op) { return !isa<RolesOp>(op); };
    for (Operation &op : llvm::make_filter_range(llvm::reverse(block), isOwn))
      if (op.getNumRegions() || isa<MmaWaitOp>(op))
        proposeForTies(&op);
      else if (auto conversion = dyn_cast<ConvertLayoutOp>(op))
        proposeForBothSides(conversion);
      else if (leadingOperand(&op))
        assignment.add(&op, byOperand(&op));
      else if (!definedTiles(&op).empty())
        assignment.add(&op, byResult(&op));
  }

private:
  Layout preferredOrRequested(Value tile) const {
    ArrayRef<Use> uses = assignment.usesOf(tile);
    return preferences.of(tile) || uses.empty() ? preferences.orDefault(tile)
                                                : assignment.needed(uses[0]);
  }

  void proposeForTies(Operation *op) {
    for (const Tie &tie : tiesOf(op))
      assignment.add({nullptr, preferredOrRequested(tie.values[0]), tie.values, tie.sources});
    for (Region &region : llvm::reverse(op->getRegions()))
      for (Block &block : region)
        propose(block);
  }

  void proposeForBothSides(ConvertLayoutOp op) {
    Layout result = preferredOrRequested(op);
    Layout source =
        canProduce(op.getSource(), result) ? result : preferences.orDefault(op.getSource());
    assignment.add({op, result, {op}, {}});
    assignment.add({op, source, {}, {&op.getSourceMutable()}});
  }

  Layout byOperand(Operation *op) {
    Value operand = leadingOperand(op);
    Layout layout = preferences.orDefault(operand);
    if (auto fixed = dyn_cast<FixedLayoutOpInterface>(op))
      return *readLayout(op, fixed.getLayout(), layout.shape(), blockAt(op));
    if (auto async = dyn_cast<StoreAsyncOp>(op))
      return preferences.ofResult(async.getInstruction(), layout.shape()).value_or(layout);
    if (auto copy = dyn_cast<CopyAsyncOp>(op)) {
      gatherSources.insert_range(sourcesOf(placeOf(copy)));
      return preferences.coalesced(copy);
    }
    if (auto store = dyn_cast<StoreOp>(op))
      if (Layout coalesced = preferences.coalesced(store);
          !canWorkIn(store, layout) || canProduce(operand, coalesced))
        return coalesced;
    return layout;
  }

  Layout byResult(Operation *op) {
    Value tile = op->getResult(0);
    // Wide atomics that fill whole sectors do not need their terms converted.
    if (auto atomic = dyn_cast<AtomicOp>(op); atomic && alignedRun(atomic) > 1)
      if (const Layout *terms = preferences.of(atomic.getValue());
          terms && terms->run(*contiguousDim(atomic)) > 1 && isCoalesced(atomic, *terms))
        return *terms;
    SmallVector<Request> wanted = assignment.requestsFor(tile);
    auto isWithinReach = [&](const Request &one) {
      return canProduce(tile, one.layout) &&
             (wanted.size() == 1 || isRepeatable(tile, one.layout, preferences));
    };
    bool follows = op->getNumResults() == 1 && !isa<AtomicOp, PinOp>(op) && !wanted.empty() &&
                   llvm::all_of(wanted, isWithinReach);
    if (!follows)
      return preferredOrRequested(tile);
    // The lanes that copy a row of a gather need not all compute its start. One can tell the rest.
    const Layout &layout = wanted[0].layout;
    bool isOfRows = gatherSources.contains(tile) && isElementwise(op) &&
                    layout.shape().rank() == 1 && target.chip.hasShuffle && !layout.lanes().front();
    return (isOfRows || crowdsProducts(op, layout)) && canProduce(tile, dealtToLanes(layout))
               ? dealtToLanes(layout)
               : layout;
  }

  /// Whether `tile` can be had in `layout` with no conversion, and no wasteful access.
  bool canProduce(Value tile, const Layout &layout) {
    const Layout *preferred = preferences.of(tile);
    if (!preferred || *preferred == layout)
      return true;
    Operation *op = tile.getDefiningOp();
    if (isa_and_present<LoadOp>(op))
      return canWorkIn(op, layout);
    if (!op || !(isElementwise(op) || sourceIndexOf(op)))
      return false;
    std::pair<Value, Attribute> key{tile, toAttribute(tile.getContext(), layout)};
    if (auto found = producible.find(key); found != producible.end())
      return found->second;
    bool all = llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
      return !isTile(operand.get()) ||
             canProduce(operand.get(), requiredLayout(operand, layout, target));
    });
    return producible[key] = all;
  }

  Assignment &assignment;
  const Preferences &preferences;
  const Target &target;
  DenseMap<std::pair<Value, Attribute>, bool> producible;
  DenseSet<Value> gatherSources;
};
} // namespace

Assignment proposeLayouts(Region &body, const Preferences &preferences, const Target &target) {
  Assignment assignment(target);
  Proposer(assignment, preferences, target).propose(body.front());
  return assignment;
}

} // namespace mlir::tile
