#include "pipeline/layout/Conversion.h"
#include "pipeline/layout/SharedLayout.h"
#include "test/compiler/layout/Testing.h"

namespace mlir::tile {
namespace {

/// Two layouts of one tile. Unrelated ones seldom stay within warps, so half are near each other.
std::pair<Layout, Layout> randomConversion(Random &random) {
  TileShape shape = random.shape();
  BlockShape block = random.block();
  Layout to = random.layout(shape, block);
  if (random.below(2))
    return {random.layout(shape, block), to};

  SmallVector<Bits> images(to.threads().getImages());
  images[random.below(images.size())] = 0;
  if (unsigned lane = random.below(block.laneBits); random.below(2))
    std::swap(images[lane], images[random.below(block.laneBits)]);
  return {Layout(shape, LinearMap(images), block.laneBits), to};
}

TEST(Exchange, BringsEachElementFromAThreadThatHoldsIt) {
  unsigned renamings = 0, shuffles = 0;
  forManySeeds([&](Random &random) {
    auto [from, to] = randomConversion(random);
    std::optional<Exchange> plan = planExchange(from, to, /*canShuffle=*/true);
    if (!plan)
      return;
    ++(plan->shuffles ? shuffles : renamings);
    unsigned lanes = 1U << from.lanes().size();
    for (unsigned thread = 0; thread < threadsOf(to); ++thread) {
      Bits own = to.threads()(thread);
      for (Bits index : heldBy(to, thread)) {
        unsigned source =
            plan->shuffles ? thread / lanes * lanes + plan->sourceLane(index) : thread;
        Bits sourceRegister = ((index ^ own) & from.registerBits()) | (own & plan->choices);
        ASSERT_EQ(source / lanes, thread / lanes);
        ASSERT_EQ(from.threads()(source) ^ sourceRegister, index);
      }
    }
  });
  EXPECT_GT(renamings, 20U);
  EXPECT_GT(shuffles, 20U);
}

TEST(Exchange, NeedsNoShuffleExactlyIfEachThreadHoldsWhatItWants) {
  forManySeeds([](Random &random) {
    auto [from, to] = randomConversion(random);
    // The plan treats padding as it treats elements.
    SmallVector<int64_t> sizes;
    for (int64_t size : from.shape().getSizes())
      sizes.push_back(llvm::PowerOf2Ceil(size));
    Layout have(TileShape(sizes), from.threads(), 0), want(TileShape(sizes), to.threads(), 0);
    bool local = llvm::all_of(llvm::seq(threadsOf(have)), [&](unsigned thread) {
      return std::ranges::includes(heldBy(have, thread), heldBy(want, thread));
    });
    EXPECT_EQ(planExchange(from, to, /*canShuffle=*/false).has_value(), local);
  });
}

TEST(RoundTrip, DeliversEveryElementThroughItsScratch) {
  forManySeeds([](Random &random) {
    auto [from, to] = randomConversion(random);
    int64_t elementBytes = random.oneOf({1, 2, 4, 8}), limit = random.oneOf({1, 64, 256, 4096});
    RoundTrip trip = planRoundTrip(from, to, elementBytes, limit);
    Bits common = from.registerBits() & to.registerBits();
    ASSERT_EQ(trip.rounds & ~to.registerBits(), 0U);
    ASSERT_TRUE(!(trip.rounds & ~common) || (trip.rounds & common) == common);
    ASSERT_TRUE(trip.scratchElements <= limit || trip.rounds == to.registerBits());

    for (Bits round : to.registers(~trip.rounds)) {
      std::map<int64_t, Bits> scratch;
      auto visit = [&](const Layout &layout, function_ref<void(Bits)> access) {
        for (Bits first : layout.registers())
          for (unsigned thread = 0; thread < threadsOf(layout); ++thread)
            if (Bits index = first ^ layout.threads()(thread); (index & trip.rounds) == round)
              access(index);
      };
      // Threads store their padding too, unmasked.
      visit(from, [&](Bits index) { scratch[trip.offsets(index)] = index; });
      ASSERT_LT(scratch.rbegin()->first, trip.scratchElements);
      bool delivered = true;
      visit(to, [&](Bits index) {
        delivered &= !to.shape().contains(index) || scratch.at(trip.offsets(index)) == index;
      });
      ASSERT_TRUE(delivered);
    }
  });
}

TEST(RoundTrip, HasNoBankConflictOnEitherSide) {
  forManySeeds([](Random &random) {
    auto [from, to] = randomConversion(random);
    unsigned elementBytes = random.oneOf({1, 2, 4, 8});
    RoundTrip trip = planRoundTrip(from, to, elementBytes, random.oneOf({256, 4096}));
    for (const Layout &layout : {from, to}) {
      unsigned bytes = elementBytes
                       << contiguousRegisters(layout, trip.offsets, elementBytes).size();
      SmallVector<unsigned> turn;
      for (unsigned lane = 0; lane < bankLineBytes / std::max(bytes, 4U); ++lane)
        turn.push_back(trip.offsets(layout.threads()(lane)) * elementBytes);
      EXPECT_EQ(bankPasses(turn, bytes), 1U);
    }
  });
}

} // namespace
} // namespace mlir::tile
