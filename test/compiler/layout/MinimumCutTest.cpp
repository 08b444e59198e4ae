#include "pipeline/transforms/layouts/MinimumCut.h"
#include "test/compiler/layout/Testing.h"

#include <bit>

namespace mlir::tile {
namespace {

TEST(MinimumCut, GivesTheCheapestAnswerWithTheFewestYeses) {
  forManySeeds([](Random &random) {
    struct Charge {
      unsigned taken, declined, cost;
    };
    constexpr unsigned choices = 9, madeChoices = 2;
    MinimumCut cut;
    while (cut.addChoice() + 1 < choices) {
    }
    SmallVector<Charge> charges(random.below(40));
    for (Charge &one : charges) {
      one = {random.below(choices), random.below(choices), random.below(6)};
      cut.charge(one.taken, one.declined, one.cost);
    }
    auto rank = [&](unsigned yeses) {
      unsigned total = 0;
      for (Charge one : charges)
        total += (yeses >> one.taken & 1) && !(yeses >> one.declined & 1) ? one.cost : 0;
      return std::pair(total, std::popcount(yeses));
    };

    unsigned best = 1U << MinimumCut::yes;
    for (unsigned yeses = best; yeses < 1U << choices; yeses += 1U << madeChoices)
      best = rank(yeses) < rank(best) ? yeses : best;
    ASSERT_EQ(std::move(cut).solve().getData()[0], best);
  });
}

} // namespace
} // namespace mlir::tile
