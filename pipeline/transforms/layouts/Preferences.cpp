#include "pipeline/transforms/layouts/Preferences.h"

#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Dependences.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/transforms/layouts/Teams.h"

#include <bit>

namespace mlir::tile {

static std::pair<ArrayRef<int64_t>, int> kindOf(AccessOpInterface access) {
  return {access.getTileType().getShape(), contiguousDim(access).value_or(-1)};
}

FailureOr<Preferences> Preferences::find(Region &body, BlockShape block, const Target &target) {
  Preferences found(block, target);
  walkTeam(body, [&](Operation *op) {
    if (auto access = dyn_cast<AccessOpInterface>(op); isa<LoadOp, StoreOp>(op))
      found.alignedRuns[kindOf(access)] |= alignedRun(access);
    if (!isProduct(op))
      return;
    for (Value source : sourcesOf(op->getOperand(0)))
      if (isProduct(source.getDefiningOp()))
        found.chainedProducts.insert_range(ArrayRef{op->getBlock(), source.getParentBlock()});
  });
  bool isAnchored = true;
  walkTeam(body, [&](Operation *op) { isAnchored = isAnchored && succeeded(found.anchor(op)); });
  if (!isAnchored)
    return failure();
  // A preference only ever grows stronger, so this ends.
  while (std::exchange(found.changed, false))
    walkTeam<WalkOrder::PreOrder>(body, [&](Operation *op) { found.propagate(op); });
  return found;
}

const Layout *Preferences::of(Value tile) const {
  auto found = preferences.find(tile);
  return found == preferences.end() ? nullptr : &found->second.layout;
}

Layout Preferences::orDefault(Value tile) const {
  if (const Layout *layout = of(tile))
    return *layout;
  TileShape shape = shapeOf(tile);
  if (!shape.rank())
    return Layout::coalesced(shape, block, 0, 1);
  unsigned last = shape.rank() - 1;
  unsigned run = std::min({maxAccessBytes / storageBytes(tile.getType()), 1U << shape.bits(last),
                           std::max(1U, (shape.allBits() + 1) >> block.threadBits())});
  return Layout::coalesced(shape, block, last, run);
}

static bool landsTransposed(Value tile, DenseSet<Value> &seen) {
  return seen.insert(tile).second && llvm::any_of(tile.getUses(), [&](OpOperand &use) {
           Operation *user = use.getOwner();
           if (isa<StoreSharedOp>(user))
             return bool(user->getOperand(1).getDefiningOp<TransposedOp>());
           return llvm::any_of(passedOnAs(use),
                               [&](Value next) { return landsTransposed(next, seen); });
         });
}

/// Each thread reads a few rows that follow one another, and so can store runs down the columns.
static Layout inSquares(AccessOpInterface access, BlockShape block) {
  constexpr unsigned rows = 4;
  TileShape shape = access.getTileType().getShape();
  unsigned run = std::clamp((shape.allBits() + 1) / block.threads() / rows,
                            std::min(2U, alignedRun(access)), alignedRun(access));
  Layout plain = coalescedLayout(access, block, run);
  SmallVector<Bits> threads(plain.threads().getImages());
  Bits even = shape.mask(0) & shape.evenBits();
  for (unsigned held = 1;
       held < rows && !((LinearMap(threads).reach() & shape.mask(0)) * 2 & ~even); held *= 2)
    for (Bits &bit : threads)
      bit *= bit & shape.mask(0) ? 2 : 1;
  // Eight lanes still read a whole line. The next eight store beside them, in other banks.
  constexpr unsigned lineLaneBits = 3;
  if (auto *down = llvm::find_if(threads, [&](Bits bit) { return bit & shape.mask(0); });
      down != threads.end() && down > &threads[lineLaneBits])
    std::rotate(&threads[lineLaneBits], down, down + 1);
  return {shape, LinearMap(threads), block.laneBits};
}

Layout Preferences::coalesced(AccessOpInterface access) const {
  if (DenseSet<Value> seen; isa<LoadOp>(access) && access.getTileType().getRank() == 2 &&
                            !block.missingWarps && landsTransposed(access->getResult(0), seen))
    return inSquares(access, block);
  // Tiles of one shape are likely to meet, so all take the longest run that any of them can use.
  unsigned own = alignedRun(access), runs = alignedRuns.lookup(kindOf(access));
  for (unsigned run = std::bit_floor(runs); run > own; run /= 2)
    if (Layout wider = coalescedLayout(access, block, run);
        runs & run && isCoalesced(access, wider))
      return wider;
  return coalescedLayout(access, block, own);
}

LogicalResult Preferences::anchor(Operation *op) {
  if (isa<LoadOp, AtomicOp>(op)) {
    Value tile = op->getResult(0);
    offer(tile, coalesced(cast<AccessOpInterface>(op)),
          shapeOf(tile).elements() < block.threads() ? Strength::SmallAccess : Strength::Access);
  } else if (isa<PinOp>(op) || (isa<ConvertLayoutOp>(op) && op->hasAttr(attr::layout))) {
    Value tile = op->getResult(0);
    Attribute given = isa<PinOp>(op) ? cast<PinOp>(op).getLayout() : op->getAttr(attr::layout);
    FailureOr<Layout> pin = readLayout(op, given, shapeOf(tile), block);
    if (failed(pin))
      return failure();
    offer(tile, *pin, Strength::Pin, op);
  } else if (auto fixed = dyn_cast<FixedLayoutOpInterface>(op)) {
    Value taken = leadingOperand(op), tile = taken ? taken : op->getResult(0);
    FailureOr<Layout> layout = readLayout(op, fixed.getLayout(), shapeOf(tile), block);
    if (succeeded(layout) && !taken)
      offer(tile, *layout, Strength::Matrix);
    return layout;
  } else if (auto store = dyn_cast<StoreAsyncOp>(op)) {
    if (const auto *named = target->findInstruction(store.getInstruction());
        named && named->isSwapped)
      return op->emitError() << "TMA stores a warp's rows, and " << named->name
                             << " gives each warp columns; name an instruction that is not swapped";
  } else if (isProduct(op)) {
    return anchorProduct(op);
  } else if (auto reduction = dyn_cast<ReduceOp>(op); reduction && reduction.getPartial()) {
    return op->emitError(
        "a partial reduction depends on its layout, so only expose-scratch makes one");
  } else if (auto slice = dyn_cast<SliceOp>(op)) {
    offer(slice, slicedLayout(slice, orDefault(slice.getSource())), Strength::Default);
  } else if (reduction) {
    offer(reduction, reducedLayout(reduction, orDefault(reduction.getSource()), target->chip),
          Strength::Default);
  }
  return success();
}

LogicalResult Preferences::anchorProduct(Operation *op) {
  if (failed(checkInstruction(cast<ProductOpInterface>(op), block, *target)))
    return failure();
  const MatrixInstruction &instruction = *instructionOf(op, *target);
  if (instruction.usesTensorMemory)
    return op->emitError("this product's sums have no place; run place-sums before this pass");
  Value sums = op->getResult(0);
  bool isChained = chainedProducts.contains(op->getBlock());
  offer(sums, *accumulatorLayout(instruction, shapeOf(sums), block, isChained), Strength::Matrix);
  return isa<MmaOp>(op) ? success() : bindUntilAwaited(cast<MmaAsyncOp>(op));
}

/// A conversion would read the registers that the product is writing. So its layout holds through
/// all control flow, and every wait, up to one that leaves nothing pending.
LogicalResult Preferences::bindUntilAwaited(MmaAsyncOp product) {
  Preference bound = preferences.at(product);
  running.insert(product);
  for (SmallVector<Value> open{product}; !open.empty();)
    for (OpOperand &use : open.pop_back_val().getUses()) {
      auto wait = dyn_cast<MmaWaitOp>(use.getOwner());
      for (Value next : passedOnAs(use)) {
        if (running.insert(next).second) {
          preferences[next] = bound;
          if (!wait || wait.getPending())
            open.push_back(next);
        } else if (*of(next) != bound.layout) {
          return product.emitError("this product's result meets that of one with another layout, "
                                   "while both may be running; wait for it first");
        }
      }
    }
  return success();
}

void Preferences::propagate(Operation *op) {
  for (const Tie &tie : tiesOf(op))
    for (OpOperand *source : tie.sources)
      for (Value value : tie.values)
        inherit(value, source->get());

  if (isElementwise(op) || isa<ScanOp>(op))
    for (Value result : op->getResults())
      for (Value operand : op->getOperands())
        inherit(result, operand);

  auto found = op->getNumOperands() ? preferences.find(op->getOperand(0)) : preferences.end();
  if (found == preferences.end())
    return;
  auto [layout, strength, pin] = found->second;
  if (auto slice = dyn_cast<SliceOp>(op))
    offer(slice, slicedLayout(slice, layout), strength, pin);
  if (auto reduction = dyn_cast<ReduceOp>(op))
    offer(reduction, reducedLayout(reduction, layout, target->chip), strength, pin);
  if (std::optional<LinearMap> source = sourceIndexOf(op); source && !source->ignored())
    offer(op->getResult(0),
          layout.mapped(source->inverse(layout.shape().indexBits()), shapeOf(op->getResult(0))),
          strength, pin);
}

void Preferences::offer(Value tile, Layout layout, Strength strength, Operation *pin) {
  // All layouts of a single element are the same, and it should not sway its neighbours.
  if (!layout.shape().indexBits())
    return;
  auto [entry, isNew] = preferences.try_emplace(tile, Preference{layout, strength, pin});
  if (!isNew && (entry->second.strength >= strength || isRunning(tile)))
    return;
  entry->second = {std::move(layout), strength, pin};
  changed = true;
}

void Preferences::inherit(Value tile, Value source) {
  if (auto found = preferences.find(source); found != preferences.end())
    offer(tile, found->second.layout, found->second.strength, found->second.pin);
}

} // namespace mlir::tile
