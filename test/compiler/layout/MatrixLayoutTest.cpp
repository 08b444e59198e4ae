#include "pipeline/layout/MatrixLayout.h"
#include "targets/Targets.h"
#include "test/compiler/layout/Testing.h"

namespace mlir::tile {
namespace {

/// The elements that the threads from `first` to `first + count` hold between them.
std::set<Bits> heldByAll(const Layout &layout, unsigned first, unsigned count) {
  std::set<Bits> held;
  for (unsigned thread = first; thread < first + count; ++thread)
    held.merge(heldBy(layout, thread));
  return held;
}

void expectTiles(const Fragment &fragment, int64_t rows, int64_t columns, unsigned lanes,
                 unsigned copies = 1) {
  TileShape shape({rows, columns});
  LinearMap lane = fragment.laneMap(shape), element = fragment.elementMap(shape);
  ASSERT_EQ(1U << lane.inputBits(), lanes);
  std::set<Bits> seen;
  for (Bits l = 0; l < lanes; ++l)
    for (Bits e = 0; e < Bits{1} << element.inputBits(); ++e)
      ASSERT_EQ(seen.insert(lane(l) ^ element(e)).second, l < lanes / copies);
  EXPECT_EQ(seen, allElements(shape));
}

bool takesFromRegisters(const MatrixInstruction &instruction, Side side) {
  return instruction.issuer == Issuer::Warp || side == instruction.leadingSide();
}

TEST(Fragment, HoldsEachElementOfItsMatrixOnce) {
  for (const Target *target : allTargets()) {
    for (const MatrixInstruction &one : target->chip.matrixInstructions) {
      SCOPED_TRACE(one.name.str());
      unsigned lanes = target->chip.warpSize;
      // RDNA 3 wants each operand in both halves of a wave.
      unsigned copies =
          target->chip.name.starts_with("gfx11") || target->chip.name == "vulkan-amd" ? 2 : 1;
      expectTiles(one.c, one.m, one.n, lanes);
      if (takesFromRegisters(one, Side::Left)) {
        expectTiles(one.a, one.m, one.k, lanes, copies);
        expectTiles(one.a.transposed(), one.k, one.m, lanes, copies);
      }
      if (takesFromRegisters(one, Side::Right))
        expectTiles(one.b, one.k, one.n, lanes, copies);
    }
  }
}

/// Each group of threads that issues `instruction` holds the operands of all that it accumulates.
void expectOperands(const MatrixInstruction &instruction, const Layout &result, Side side) {
  const TileShape &shape = result.shape();
  int64_t depth = 2 * instruction.k;
  bool left = side == Side::Left;
  TileShape operand({left ? shape.size(0) : depth, left ? depth : shape.size(1)});
  Layout layout = operandLayout(instruction, side, operand, result);
  unsigned group = instruction.issuer == Issuer::Thread ? 1 : 1U << result.lanes().size();
  for (unsigned first = 0; first < threadsOf(result); first += group) {
    std::set<int64_t> lines;
    for (Bits index : heldByAll(result, first, group))
      lines.insert(shape.coordinate(index, left ? 0 : 1));
    std::set<Bits> held = heldByAll(layout, first, group);
    for (int64_t line : lines)
      for (int64_t k = 0; k < depth; ++k)
        ASSERT_TRUE(held.contains(operand.indexOf({left ? line : k, left ? k : line})));
  }
}

TEST(MatrixLayout, GivesEachWarpWholeFragmentsAndTheirOperands) {
  std::vector<const MatrixInstruction *> instructions;
  for (const Target *target : allTargets())
    for (const MatrixInstruction &one : target->chip.matrixInstructions)
      instructions.push_back(&one);

  std::set<Issuer> issuers;
  forManySeeds([&](Random &random) {
    const MatrixInstruction &one = *instructions[random.below(instructions.size())];
    TileShape shape(
        {random.oneOf({1, 4, 5, 8, 16, 20, 48, 64, 128}), random.oneOf({2, 8, 16, 24, 64, 128})});
    BlockShape block{unsigned(one.c.lanes.size()), random.below(4)};
    std::optional<Layout> result = accumulatorLayout(one, shape, block, random.below(2));
    auto covers = [](int64_t own, int64_t size) { return size < own || size % own == 0; };
    if (one.issuer == Issuer::Warp)
      ASSERT_EQ(result.has_value(), covers(one.m, shape.size(0)) && covers(one.n, shape.size(1)));
    if (!result)
      return;
    issuers.insert(one.issuer);

    EXPECT_EQ(heldByAll(*result, 0, block.threads()), allElements(shape));
    EXPECT_EQ(LinearMap(result->lanes()), one.c.laneMap(shape));
    EXPECT_EQ(one.c.elementMap(shape).reach() & ~result->registerBits(), 0U);
    for (Side side : {Side::Left, Side::Right})
      if (takesFromRegisters(one, side))
        expectOperands(one, *result, side);
    for (unsigned warp = 0; one.issuer == Issuer::Warpgroup && warp < 4; ++warp)
      EXPECT_EQ(result->threads()(warp << block.laneBits),
                shape.along(one.isSwapped, warp * one.groupRows / 4));
  });
  EXPECT_EQ(issuers, (std::set{Issuer::Warp, Issuer::Warpgroup}));
}

TEST(MatrixLayout, MultipliesAnyShapeInThreads) {
  forManySeeds([](Random &random) {
    TileShape shape({1 + random.below(48), 1 + random.below(48)});
    BlockShape block = random.block();
    std::optional<Layout> result = accumulatorLayout(multiplyAdd(), shape, block, false);
    ASSERT_TRUE(result);
    EXPECT_EQ(heldByAll(*result, 0, block.threads()), allElements(shape));
    expectOperands(multiplyAdd(), *result, Side::Left);
    expectOperands(multiplyAdd(), *result, Side::Right);
  });
}

} // namespace
} // namespace mlir::tile
