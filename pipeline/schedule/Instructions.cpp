// Each product's instruction.
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/analysis/Operands.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/schedule/Choices.h"

#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile {

static std::string nameOf(Side side) { return side == Side::Left ? "left" : "right"; }

static Cause wrongOrder(Side side) {
  return {RemarkId::OperandOrder,
          "store the " + nameOf(side) + " operand with k as its last dimension"};
}

/// A warpgroup's instruction reads swizzled panels.
static Obstacle whyUnreadable(const Operand &operand, const MatrixInstruction &instruction) {
  unsigned bytes = storageBytes(operand.value.getType());
  SmallVector<int64_t> sizes(shapeOf(operand.value).getSizes());
  if (operand.isTransposed)
    std::ranges::reverse(sizes);
  if (!widestSwizzle(ArrayRef(sizes), bytes) || !widestSwizzle(shapeOf(operand.stored), bytes))
    return obstacle(RemarkId::NarrowOperand,
                    "give the " + nameOf(operand.side) + " operand rows of a multiple of 32 bytes");
  if (operand.runsDownColumns() && !instruction.readsDownColumns(bytes))
    return wrongOrder(operand.side);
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
    sizes[stacked] = instruction.groupRows;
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

static Obstacle whyNotIssued(const MatrixInstruction &instruction, MmaOp op, const Plan &plan) {
  BlockShape block = plan.blockAt(op);
  bool byGroups = instruction.issuer == Issuer::Warpgroup;
  if (op.getDepthFor(instruction) % instruction.k)
    return obstacle(RemarkId::ProductDepth, "make k a multiple of " + Twine(instruction.k));
  if (byGroups && op.getType().getRank() != 2)
    return obstacle(RemarkId::BatchedProduct, "multiply one matrix at a time");
  if (!accumulatorLayout(instruction, shapeOf(op), block, /*byRows=*/false))
    return whyNotCovered(instruction, shapeOf(op), block);
  for (Side side : {Side::Left, Side::Right})
    if (Operand operand(op, side); operand.isReadByWarpgroups(instruction))
      if (Obstacle found = whyUnreadable(operand, instruction))
        return found;
  ColumnDemand columns = plan.tensorColumns;
  columns.add(op, instruction);
  if (int64_t most = plan.sites->chip().tensorColumns;
      instruction.usesTensorMemory && columns.inTurn() > most)
    return obstacle(
        RemarkId::TensorMemory,
        llvm::formatv("it would bring tensor memory to {0} columns of {1}; use smaller tiles",
                      columns.inTurn(), most));
  return std::nullopt;
}

static bool comesAsRead(const Operand &operand) {
  return operand.isLoaded() || operand.roundedRead();
}

/// Whether `instruction` could read the operand as it lies in memory.
static bool isReadable(const Operand &operand, const MatrixInstruction &instruction) {
  return comesAsRead(operand) && !whyUnreadable(operand, instruction);
}

/// Whether `swapped` is faster than the same instruction the usual way round.
static bool gainsBySwapping(MmaOp op, const MatrixInstruction &swapped, const Sites &sites) {
  TileShape shape = shapeOf(op);
  MatrixInstruction usual = swapped.swapped();
  Operand left(op, Side::Left), right(op, Side::Right);
  // A warpgroup takes only its leading operand from registers, where a warp takes either as it is.
  bool gains =
      swapped.issuer == Issuer::Warpgroup
          ? comesAsRead(left) && ((shape.size(0) % usual.groupRows && comesAsRead(right)) ||
                                  (!isReadable(right, usual) && !right.ingredients().empty()))
          : redundancyOf(swapped, shape, 1) < redundancyOf(usual, shape, 1);
  // Only the usual way round does one product's result lie as the next wants its left operand.
  return gains && llvm::none_of(sites.products, [&](Operation *other) {
           return feedsOperandOf(op, other) || feedsOperandOf(other, op);
         });
}

/// Whether its leading operand is read with k running down the columns.
static bool gainsByInterleaving(MmaOp op, const MatrixInstruction &interleaved) {
  Operand leading(op, interleaved.leadingSide());
  return leading.isLoaded() && leading.runsDownColumns();
}

/// Threads can scale the sum of each stretch, but a warpgroup would have to wait for each.
static bool suitsScalesOf(MmaOp op, const MatrixInstruction &instruction) {
  return instruction.issuer == Issuer::Warp || op.isScaledBy(instruction) ||
         (op.getScales().empty() && !instruction.scaleStretch);
}

/// The chip's instructions for the product's types, the best first.
static SmallVector<const MatrixInstruction *> instructionsFor(MmaOp op, const Sites &sites,
                                                              StringAttr wanted) {
  const Chip &chip = sites.chip();
  SmallVector<const MatrixInstruction *> found;
  for (const MatrixInstruction &one : chip.matrixInstructions)
    if (takesTypesOf(op, one, one.k) && suitsScalesOf(op, one) &&
        (!one.isInterleaved || gainsByInterleaving(op, one) || (wanted && wanted == one.name)))
      found.push_back(&one);
  // A computed operand is likely to be another product's result, which some take as it lies.
  if (chip.sharedReads != SharedReads::Fragments && !Operand(op, Side::Left).isLoaded() &&
      storageBytes(op.getA().getType()) < 4)
    std::ranges::stable_partition(found,
                                  [](const auto *one) { return one->a.lanes == one->c.lanes; });
  // Those that are swapped come last, unless they gain, and then first of their issuer's.
  SmallVector<const MatrixInstruction *> gaining =
      llvm::filter_to_vector(found, [&](const auto *one) {
        return one->isSwapped && (one->isInterleaved || gainsBySwapping(op, *one, sites));
      });
  std::ranges::stable_sort(found, {}, [&](const MatrixInstruction *one) {
    bool loses = one->isSwapped && !llvm::is_contained(gaining, one);
    return std::tuple(!op.isScaledBy(*one), loses, (one->issuer == Issuer::Warpgroup) == loses,
                      !one->isInterleaved, !one->isSwapped);
  });
  return found;
}

static std::string usualTypesOf(const Chip &chip) {
  auto isOffered = [&](StringRef type) {
    return llvm::is_contained(
        llvm::map_range(chip.matrixInstructions, std::mem_fn(&MatrixInstruction::operandType)),
        type);
  };
  constexpr StringRef usual[] = {"f16", "bf16", "i8", "tf32"};
  return llvm::join(llvm::make_filter_range(usual, isOffered), ", ");
}

static const MatrixInstruction &chooseInstruction(MmaOp op, StringAttr wanted, Plan &plan) {
  const Chip &chip = plan.sites->chip();
  SmallVector<const MatrixInstruction *> offered = instructionsFor(op, *plan.sites, wanted);
  if (offered.empty() && !chip.matrixInstructions.empty())
    plan.misses.push_back(
        {op,
         llvm::formatv("{0} has no matrix instruction for {1} times {2} into {3}", chip.name,
                       getElementTypeOrSelf(op.getA()), getElementTypeOrSelf(op.getB()),
                       op.getType().getElementType()),
         {RemarkId::OperandTypes, "use two operands of one type: " + usualTypesOf(chip)}});
  if (wanted && wanted == multiplyAdd().name)
    return multiplyAdd();
  std::ranges::stable_partition(offered,
                                [&](const auto *one) { return wanted && wanted == one->name; });
  // Of two that differ in their columns, the wider serves only if it leaves no warp idle.
  llvm::erase_if(offered, [&, all = offered](const MatrixInstruction *one) {
    auto waste = [&](auto *x) { return redundancyOf(*x, shapeOf(op), plan.blockAt(op).warps()); };
    return !(wanted && wanted == one->name) && llvm::any_of(all, [&](const auto *other) {
      return other->issuer == one->issuer && other->m == one->m && other->k == one->k &&
             other->isSwapped == one->isSwapped && waste(other) < waste(one);
    });
  });
  for (const MatrixInstruction *one : offered) {
    if (Obstacle found = whyNotIssued(*one, op, plan)) {
      // The usual way round has the simpler remedy, unless the columns suit a warpgroup already.
      bool isNear = shapeOf(op).getSizes().back() % warpgroupPanel == 0 && one->isSwapped &&
                    gainsBySwapping(op, *one, *plan.sites);
      if ((!one->isInterleaved && (!one->isSwapped || isNear)) || (wanted && wanted == one->name))
        plan.misses.push_back({op, "not " + one->name.str(), *found});
      continue;
    }
    if (one->flushesSubnormals && !mayFlushSubnormals(op))
      plan.misses.push_back(
          {op,
           "multiplied in f32, because " + one->name.str() + " flushes subnormals",
           {RemarkId::SubnormalProducts, "mark the kernel tile.subnormals = \"flush\""}});
    if (one->isInterleaved && gainsByInterleaving(op, *one))
      plan.misses.push_back(
          {op, "an operand's bytes are transposed in registers", wrongOrder(one->leadingSide())});
    return *one;
  }
  return multiplyAdd();
}

void chooseInstructions(Plan &plan, const Constraints &constraints) {
  for (auto [number, product] : llvm::enumerate(plan.sites->products)) {
    auto op = dyn_cast<MmaOp>(static_cast<Operation *>(product));
    // `infer-layouts` reports a name that the chip lacks.
    const MatrixInstruction *instruction =
        op && !op.getInstruction()
            ? &chooseInstruction(op, constraints.product(number).getInstruction(), plan)
            : instructionOf(product, *plan.sites->target);
    plan.products.push_back({instruction ? instruction : &multiplyAdd()});
    plan.tensorColumns.add(product, *plan.products.back().instruction);
    if (op && !op.getInstruction())
      plan.products.back().partialSum = PartialSum::match(op, *instruction);
  }
}

} // namespace mlir::tile
