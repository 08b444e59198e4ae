// The tiles that a plan keeps in shared memory.
#include "pipeline/analysis/Buffers.h"
#include "pipeline/analysis/Operands.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/schedule/Choices.h"

namespace mlir::tile {
namespace {

/// Predicts the buffers that `stage-operands` and `copy-async` will make.
class StagingFinder {
public:
  StagingFinder(Plan &plan, const Constraints &constraints) : plan(plan), constraints(constraints) {
    for (auto [number, site] : llvm::enumerate(plan.sites->reads))
      readNumbers[site.op] = number;
  }

  void add(MmaOp op, const MatrixInstruction &instruction) {
    for (Side side : {Side::Left, Side::Right}) {
      Operand operand(op, side);
      LoadOp rounded = operand.isReadByWarpgroups(instruction) ? operand.roundedRead() : nullptr;
      if (rounded && !canCopy(rounded, {Engine::Tensor}))
        rounded = nullptr;
      if (operand.isStagedFor(instruction))
        add(operand, instruction, rounded ? rounded.getResult() : operand.stored);
      if (!rounded && instruction.issuer != Issuer::Thread)
        addIngredients(operand);
    }
    if (instruction.issuer == Issuer::Thread)
      for (OpOperand &scales : op.getScalesMutable())
        addPicked(scales);
  }

  /// For a tile that threads read as they like.
  void addPicked(OpOperand &use) {
    Value stored = use.get();
    while (isViewOfTile(stored.getDefiningOp()))
      stored = stored.getDefiningOp()->getOperand(0);
    note(&use, stored, use.getOwner()).isReadByThreads = true;
  }

  void add(AllocOp own) {
    StagedTile &tile = staging[own] = {*own.getFootprint(), lastUseOf(own)};
    for (Operation *access : accessesOf(own))
      tile.feedsWarpgroups |= usesBuffer(
          access, [](const SharedUse &use) { return use.agent == SharedUse::MatrixUnit; });
  }

  Staging finish() {
    // An ingredient that is staged anyway is read from that buffer.
    for (auto [load, product] : ingredients) {
      plan.hasIngredients |= !staging.contains(load);
      if (!staging.contains(load) && plan.stagesIngredients) {
        StagedTile &tile = note(nullptr, load, product);
        tile.isReadByThreads = tile.isIngredient = true;
      }
    }
    for (auto &[value, tile] : staging)
      tile.hasOtherUses =
          isTile(value) && !tile.isIngredient &&
          hasOtherUses(tile.isRounded ? roundingOf(value.getDefiningOp<LoadOp>()) : value);
    return std::move(staging);
  }

private:
  void add(Operand operand, const MatrixInstruction &instruction, Value stored) {
    MmaOp op = operand.product;
    bool byGroups = operand.isReadByWarpgroups(instruction);
    // A warp reads its fragments once, outside any loop that does not change them.
    bool isReadOnce = instruction.issuer != Issuer::Thread && !byGroups &&
                      operand.value.getParentBlock() != op->getBlock();
    StagedTile &tile = note(&op->getOpOperand(operand.side == Side::Right), stored,
                            isReadOnce ? operand.value.getDefiningOp() : op,
                            operand.isStoredTransposed(instruction, plan.sites->chip()));
    (byGroups ? tile.feedsWarpgroups : tile.isReadByThreads) = true;
    tile.isRounded |= stored != operand.stored;
  }

  /// A copy that runs in the background pays only in a loop. That of a few scales pays only if it
  /// can go with the weights, by the fastest engine.
  void addIngredients(const Operand &operand) {
    ArrayRef<Engine> engines = plan.sites->chip().copyEngines;
    for (LoadOp load : operand.ingredients())
      if (isa<scf::ForOp>(load->getParentOp()) && !plan.sites->neededEarly.contains(load) &&
          canCopy(load, operand.isBulky(load) ? engines : engines.take_front()))
        ingredients.emplace_back(load, operand.product);
  }

  /// Whether one of the engines can copy what `load` reads, and the user lets it.
  bool canCopy(LoadOp load, ArrayRef<Engine> engines) const {
    size_t number = readNumbers.at(load);
    const ReadSite &site = plan.sites->reads[number];
    std::optional<Route> wanted = constraints.read(number).getRoute();
    return !site.markedStages && constraints.offers("copy-async") &&
           !constraints.disables("copy-async") && llvm::any_of(engines, [&](Engine engine) {
             return !site.whyNotCopiedBy(engine) &&
                    wanted.value_or(routeOf(engine)) == routeOf(engine);
           });
  }

  StagedTile &note(OpOperand *use, Value stored, Operation *reader, bool isTransposed = false) {
    stagedUses.insert(use);
    StagedTile &tile = staging[stored];
    tile.isTransposed |= isTransposed;
    // A part may need a narrower swizzle than the whole, which pads more.
    SmallVector<int64_t> sizes(shapeOf(stored).getSizes());
    if (isTransposed)
      std::ranges::reverse(sizes);
    TileShape shape(sizes);
    unsigned bytes = storageBytes(stored.getType()), swizzle = widestSwizzle(shape, bytes);
    bool isWhole = !use || shapeOf(use->get()).elements() == shape.elements();
    int64_t size = isWhole ? swizzledBytes(shape, bytes, swizzle) : paddedBytes(stored);
    tile.size = {std::max(tile.size.bytes, size),
                 isTensorRow(shape, bytes) ? bankLineBytes
                                           : std::max(maxAccessBytes, swizzleRows * swizzle)};
    Operation *user = stored.getParentBlock()->findAncestorOpInBlock(*reader);
    if (!tile.lastUse || tile.lastUse->isBeforeInBlock(user))
      tile.lastUse = user;
    return tile;
  }

  bool hasOtherUses(Value tile) const {
    return llvm::any_of(tile.getUses(), [&](OpOperand &use) {
      Operation *user = use.getOwner();
      return isViewOfTile(user) ? hasOtherUses(user->getResult(0)) : !stagedUses.contains(&use);
    });
  }

  Plan &plan;
  const Constraints &constraints;
  DenseMap<Operation *, size_t> readNumbers;
  Staging staging;
  DenseSet<OpOperand *> stagedUses;
  SmallVector<std::pair<LoadOp, MmaOp>> ingredients;
};

} // namespace

void findStaging(Plan &plan, const Constraints &constraints) {
  const Sites &sites = *plan.sites;
  StagingFinder finder(plan, constraints);
  for (auto [product, chosen] : llvm::zip(sites.products, plan.products))
    if (auto op = dyn_cast<MmaOp>(static_cast<Operation *>(product)); op && !op.getInstruction())
      finder.add(op, *chosen.instruction);
  for (TakeOp take : sites.takes)
    finder.addPicked(take.getSourceMutable());
  for (const ReadSite &site : sites.reads)
    if (site.ownBuffer)
      finder.add(site.ownBuffer);
  plan.staging = std::make_shared<Staging>(finder.finish());
}

} // namespace mlir::tile
