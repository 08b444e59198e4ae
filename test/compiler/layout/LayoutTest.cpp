#include "test/compiler/layout/Testing.h"

#include <bit>

#include <set>

namespace mlir::tile {
namespace {

/// Each element has one holder, and one more for each combination of the bits that make copies.
void expectEvenCover(const Layout &layout) {
  std::map<Bits, unsigned> holders, wanted;
  for (unsigned thread = 0; thread < threadsOf(layout); ++thread)
    for (Bits index : heldBy(layout, thread))
      ++holders[index];
  for (Bits index : allElements(layout.shape()))
    wanted[index] = 1U << std::popcount(layout.threads().ignored());
  EXPECT_EQ(holders, wanted);
}

TEST(Layout, CoversTheTileEvenly) {
  forManySeeds([](Random &random) {
    TileShape shape = random.shape();
    expectEvenCover(random.layout(shape, random.block()));
  });
}

TEST(Layout, GivesEveryElementToAWarpThatExists) {
  forManySeeds([](Random &random) {
    TileShape shape = random.shape();
    BlockShape block = BlockShape::of(32, 1 + random.below(24));
    Layout layout = Layout::coalesced(shape, block, random.below(shape.rank()), 1);
    std::set<Bits> held;
    bool isAnyIdle = false;
    for (Bits thread = 0; thread < block.threads(); ++thread)
      for (Bits index : layout.registers())
        if (index ^= layout.threads()(thread); shape.contains(index))
          held.insert(index);
        else
          isAnyIdle = true;
    EXPECT_EQ(int64_t(held.size()), shape.elements());
    EXPECT_TRUE(layout.fits(block));
    EXPECT_TRUE(layout.hasIdleThreads(block) || !isAnyIdle);
  });
}

TEST(Layout, SpendsNoRegisterOnPadding) {
  forManySeeds([](Random &random) {
    TileShape shape = random.shape();
    Layout layout = random.layout(shape, random.block());
    Bits without = random.below(shape.allBits() + 1);
    SmallVector<Bits> wanted;
    for (Bits index : allElements(shape))
      if (!(index & (layout.threads().reach() | without)))
        wanted.push_back(index);
    EXPECT_EQ(layout.registers(without), wanted);
  });
}

TEST(Layout, KnowsItsLongestRun) {
  forManySeeds([](Random &random) {
    TileShape shape = random.shape();
    Layout layout = random.layout(shape, random.block());
    unsigned dim = random.below(shape.rank());
    std::set<Bits> held = heldBy(layout, 0);
    uint64_t length = 0;
    while (int64_t(length) < shape.size(dim) && held.contains(shape.along(dim, length)))
      ++length;
    EXPECT_EQ(layout.run(dim), std::bit_ceil(length));
  });
}

TEST(Layout, CoalescesRunsOfNeighbouringThreads) {
  forManySeeds([](Random &random) {
    TileShape shape = random.shape();
    unsigned dim = random.below(shape.rank());
    unsigned run = 1U << random.below(std::min(shape.bits(dim), 3U) + 1);
    Layout layout = Layout::coalesced(shape, random.block(), dim, run);
    expectEvenCover(layout);
    for (unsigned place = 0; place < std::min<int64_t>(shape.size(dim), 8 * run); ++place)
      EXPECT_TRUE(heldBy(layout, place / run).contains(shape.along(dim, place)));
  });
}

TEST(Layout, KeepsElementsInTheirThreadsThroughATranspose) {
  forManySeeds([](Random &random) {
    TileShape shape = random.shape(), reversed(llvm::to_vector(llvm::reverse(shape.getSizes())));
    LinearMap map =
        shape.mapTo(reversed, llvm::to_vector(llvm::reverse(llvm::seq<int64_t>(shape.rank()))));
    Layout before = random.layout(shape, random.block()), after = before.mapped(map, reversed);
    for (unsigned thread = 0; thread < threadsOf(before); ++thread) {
      std::set<Bits> wanted;
      for (Bits index : heldBy(before, thread))
        wanted.insert(reversed.indexOf(llvm::to_vector(llvm::reverse(shape.coordinates(index)))));
      ASSERT_EQ(heldBy(after, thread), wanted);
    }
  });
}

} // namespace
} // namespace mlir::tile
