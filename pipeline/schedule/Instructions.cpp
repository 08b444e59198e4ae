// Each product's instruction, and the operands that it needs in shared memory.
#include "pipeline/analysis/Buffers.h"
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/analysis/Operands.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/schedule/Choices.h"

#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile {

/// wgmma reads swizzled panels, and only 16-bit ones with k running down their columns.
static Obstacle whyUnreadable(const Operand &operand) {
  StringRef name = operand.side == Side::Left ? "left" : "right";
  unsigned bytes = storageBytes(operand.value.getType());
  SmallVector<int64_t> sizes(shapeOf(operand.value).getSizes());
  if (operand.isTransposed)
    std::ranges::reverse(sizes);
  if (!widestSwizzle(ArrayRef(sizes), bytes) || !widestSwizzle(shapeOf(operand.stored), bytes))
    return obstacle(RemarkId::NarrowOperand,
                    "give the " + name + " operand rows of a multiple of 32 bytes");
  if (operand.runsDownColumns() && bytes != 2)
    return obstacle(RemarkId::OperandOrder,
                    "store the " + name + " operand with k as its last dimension");
  return std::nullopt;
}

/// For a result that the block's warps cannot cover with `instruction`.
static Obstacle whyNotCovered(const MatrixInstruction &instruction, const TileShape &shape,
                              BlockShape block) {
  std::array sizes{instruction.m, instruction.n};
  if (instruction.issuer != Issuer::Warpgroup)
    return obstacle(RemarkId::ProductShape,
                    llvm::formatv("give the result at most {0} rows or a multiple of that, and at "
                                  "most {1} columns or a multiple of that",
                                  sizes[0], sizes[1]));
  constexpr std::array names{"rows", "columns"};
  auto stacked = unsigned(instruction.leadingSide()); // The dimension that the warps divide.
  BlockShape group{block.laneBits, warpgroupBits};
  if (!accumulatorLayout(instruction, shape, group, /*byRows=*/false)) {
    sizes[stacked] *= group.warps();
    return obstacle(RemarkId::ProductShape,
                    llvm::formatv("make the result a multiple of {0}x{1}", sizes[0], sizes[1]));
  }
  if (block.warps() % group.warps())
    return obstacle(RemarkId::PartialWarpgroup, "use tile.warps = 4");
  return obstacle(RemarkId::ProductShape,
                  llvm::formatv("with {0} warps, make the result's {1} a multiple of {2}, or its "
                                "{3} a power of two",
                                block.warps(), names[stacked], sizes[stacked] * block.warps(),
                                names[1 - stacked]));
}

static Obstacle whyNotIssued(const MatrixInstruction &instruction, MmaOp op, BlockShape block) {
  bool byGroups = instruction.issuer == Issuer::Warpgroup;
  if (op.getA().getType().getShape().back() % instruction.k)
    return obstacle(RemarkId::ProductDepth, "make k a multiple of " + Twine(instruction.k));
  if (byGroups && op.getType().getRank() != 2)
    return obstacle(RemarkId::BatchedProduct, "multiply one matrix at a time");
  if (!accumulatorLayout(instruction, shapeOf(op), block, /*byRows=*/false))
    return whyNotCovered(instruction, shapeOf(op), block);
  for (Side side : {Side::Left, Side::Right})
    if (Operand operand(op, side); byGroups && operand.isStagedFor(instruction))
      if (Obstacle found = whyUnreadable(operand))
        return found;
  return std::nullopt;
}

/// Whether `swapped` is faster than the same instruction the usual way round.
static bool gainsBySwapping(MmaOp op, const MatrixInstruction &swapped, const Sites &sites) {
  TileShape shape = shapeOf(op);
  MatrixInstruction usual = swapped.swapped();
  // A warpgroup would need a computed operand in shared memory, where a warp takes it as it is.
  bool fillsMore = swapped.issuer == Issuer::Warpgroup
                       ? shape.size(0) % (usual.m << warpgroupBits) &&
                             Operand(op, Side::Left).isLoaded() &&
                             Operand(op, Side::Right).isLoaded()
                       : redundancyOf(swapped, shape, 1) < redundancyOf(usual, shape, 1);
  // Only the usual way round does one product's result lie as the next wants its left operand.
  return fillsMore && llvm::none_of(sites.products, [&](Operation *other) {
           return feedsOperandOf(op, other) || feedsOperandOf(other, op);
         });
}

/// The chip's instructions for the product's types, the best first.
static SmallVector<const MatrixInstruction *> instructionsFor(MmaOp op, const Sites &sites) {
  const Chip &chip = sites.chip();
  SmallVector<const MatrixInstruction *> found;
  for (const MatrixInstruction &one : chip.matrixInstructions)
    if (one.takes(op.getA().getType(), op.getB().getType(), op.getType(), one.k))
      found.push_back(&one);
  // A computed operand is likely to be another product's result, which some take as it lies.
  if (chip.sharedReads != SharedReads::Fragments && !Operand(op, Side::Left).isLoaded())
    std::ranges::stable_partition(found,
                                  [](const auto *one) { return one->a.lanes == one->c.lanes; });
  // Those that are swapped come last, unless they gain, and then first of their issuer's.
  SmallVector<const MatrixInstruction *> gaining = llvm::filter_to_vector(
      found, [&](const auto *one) { return one->isSwapped && gainsBySwapping(op, *one, sites); });
  std::ranges::stable_sort(found, {}, [&](const MatrixInstruction *one) {
    bool loses = one->isSwapped && !llvm::is_contained(gaining, one);
    return std::tuple(loses, (one->issuer == Issuer::Warpgroup) == loses, !one->isSwapped);
  });
  return found;
}

static const MatrixInstruction &chooseInstruction(MmaOp op, StringAttr wanted, Plan &plan) {
  const Chip &chip = plan.sites->chip();
  SmallVector<const MatrixInstruction *> offered = instructionsFor(op, *plan.sites);
  if (offered.empty() && !chip.matrixInstructions.empty())
    plan.misses.push_back(
        {op,
         llvm::formatv("{0} has no matrix instruction for {1} times {2} into {3}", chip.name,
                       getElementTypeOrSelf(op.getA()), getElementTypeOrSelf(op.getB()),
                       op.getType().getElementType()),
         {RemarkId::OperandTypes, "use two operands of f16, bf16 or i8"}});
  if (wanted && wanted == multiplyAdd().name)
    return multiplyAdd();
  std::ranges::stable_partition(offered,
                                [&](const auto *one) { return wanted && wanted == one->name; });
  for (const MatrixInstruction *one : offered) {
    if (Obstacle found = whyNotIssued(*one, op, plan.blockAt(op))) {
      // The usual way round has the simpler remedy, unless the columns suit a warpgroup already.
      bool isNear = shapeOf(op).getSizes().back() % warpgroupPanel == 0 && one->isSwapped &&
                    gainsBySwapping(op, *one, *plan.sites);
      if (!one->isSwapped || isNear || (wanted && wanted == one->name))
        plan.misses.push_back({op, "not " + one->name.str(), *found});
      continue;
    }
    if (one->flushesSubnormals && !mayFlushSubnormals(op))
      plan.misses.push_back(
          {op,
           "multiplied in f32, because " + one->name.str() + " flushes subnormals",
           {RemarkId::SubnormalProducts, "mark the kernel tile.subnormals = \"flush\""}});
    return *one;
  }
  return multiplyAdd();
}

namespace {

/// Predicts the buffers that `stage-operands` will make.
class StagingFinder {
public:
  void add(MmaOp op, const MatrixInstruction &instruction, const Chip &chip) {
    for (Side side : {Side::Left, Side::Right}) {
      Operand operand(op, side);
      if (!operand.isStagedFor(instruction))
        continue;
      // A warp reads its fragments once, outside any loop that does not change them.
      bool isReadOnce =
          instruction.issuer == Issuer::Warp && operand.value.getParentBlock() != op->getBlock();
      StagedTile &tile = note(op->getOpOperand(side == Side::Right), operand.stored,
                              isReadOnce ? operand.value.getDefiningOp() : op,
                              operand.isStoredTransposed(instruction, chip));
      (instruction.issuer == Issuer::Warpgroup ? tile.feedsWarpgroups : tile.isReadByThreads) =
          true;
    }
  }

  void add(TakeOp op) {
    Value stored = op.getSource();
    while (isViewOfTile(stored.getDefiningOp()))
      stored = stored.getDefiningOp()->getOperand(0);
    note(op.getSourceMutable(), stored, op).isReadByThreads = true;
  }

  void add(AllocOp own) {
    StagedTile &tile = staging[own] = {*own.getFootprint(), lastUseOf(own)};
    for (Operation *access : accessesOf(own))
      tile.feedsWarpgroups |= usesBuffer(
          access, [](const SharedUse &use) { return use.agent == SharedUse::MatrixUnit; });
  }

  Staging finish() {
    for (auto &[value, tile] : staging)
      tile.hasOtherUses = isTile(value) && hasOtherUses(value);
    return std::move(staging);
  }

private:
  StagedTile &note(OpOperand &use, Value stored, Operation *reader, bool isTransposed = false) {
    stagedUses.insert(&use);
    StagedTile &tile = staging[stored];
    // A part may need a narrower swizzle than the whole, which pads more.
    SmallVector<int64_t> sizes(shapeOf(stored).getSizes());
    if (isTransposed)
      std::ranges::reverse(sizes);
    TileShape shape(sizes);
    unsigned bytes = storageBytes(stored.getType()), swizzle = widestSwizzle(shape, bytes);
    bool isWhole = shapeOf(use.get()).elements() == shape.elements();
    int64_t size =
        isWhole ? swizzledBytes(shape, bytes, swizzle) : int64_t{bytes} << shape.indexBits();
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

  Staging staging;
  DenseSet<OpOperand *> stagedUses;
};

} // namespace

void chooseInstructions(Plan &plan, const Constraints &constraints) {
  const Sites &sites = *plan.sites;
  StagingFinder finder;
  for (auto [number, product] : llvm::enumerate(sites.products)) {
    auto op = dyn_cast<MmaOp>(static_cast<Operation *>(product));
    if (op && !op.getInstruction()) {
      plan.products.push_back(
          {&chooseInstruction(op, constraints.product(number).getInstruction(), plan)});
      finder.add(op, *plan.products.back().instruction, sites.chip());
      continue;
    }
    // `infer-layouts` reports a name that the chip lacks.
    const MatrixInstruction *named = instructionOf(product, *sites.target);
    plan.products.push_back({named ? named : &multiplyAdd()});
  }
  for (TakeOp take : sites.takes)
    finder.add(take);
  for (const ReadSite &site : sites.reads)
    if (site.ownBuffer)
      finder.add(site.ownBuffer);
  plan.staging = std::make_shared<Staging>(finder.finish());
}

} // namespace mlir::tile
