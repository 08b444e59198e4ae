#include "test/compiler/layout/Testing.h"

namespace mlir::tile {
namespace {

TEST(LinearMap, SendsEachBitToItsImageAndCombinesByXor) {
  forManySeeds([](Random &random) {
    LinearMap map = random.map(6, 7);
    for (auto [bit, image] : llvm::enumerate(map.getImages()))
      ASSERT_EQ(map(Bits{1} << bit), image);
    Bits y = random.below(64);
    for (Bits x = 0; x < 64; ++x) {
      ASSERT_EQ(map(x ^ y), map(x) ^ map(y));
      ASSERT_EQ(LinearMap::identity(6)(x), x);
    }
  });
}

TEST(LinearMap, ComposesAsFunctionsDo) {
  forManySeeds([](Random &random) {
    LinearMap first = random.map(7, 5), second = random.map(5, 8), both = first.then(second);
    for (Bits x = 0; x < 128; ++x)
      ASSERT_EQ(both(x), second(first(x)));
  });
}

TEST(LinearMap, InvertsEachOutputToItsLeastInput) {
  forManySeeds([](Random &random) {
    unsigned inputBits = random.below(9), outputBits = random.below(9);
    LinearMap map = random.map(inputBits, outputBits), inverse = map.inverse(outputBits);
    std::map<Bits, Bits> leastInput;
    for (Bits x = 0; x < Bits{1} << inputBits; ++x)
      leastInput.try_emplace(map(x), x);
    for (auto [output, input] : leastInput)
      ASSERT_EQ(inverse(output), input);
  });
}

TEST(LinearMap, KnowsTheBitsThatItReachesAndIgnores) {
  forManySeeds([](Random &random) {
    LinearMap map = random.map(6, 9);
    Bits reached = 0, matter = 0;
    for (Bits x = 0; x < 64; ++x) {
      reached |= map(x);
      for (Bits bit : splitBits(63))
        matter |= map(x) != map(x ^ bit) ? bit : 0;
    }
    EXPECT_EQ(map.reach(), reached);
    EXPECT_EQ(map.ignored(), 63 & ~matter);
  });
}

TEST(TileShape, NumbersEachElementOnce) {
  forManySeeds([](Random &random) {
    TileShape shape = random.shape();
    for (auto [ordinal, coordinates] : llvm::enumerate(allCoordinates(shape))) {
      Bits index = shape.indexOf(coordinates);
      ASSERT_EQ(shape.coordinates(index), coordinates);
      ASSERT_EQ(shape.ordinal(index), int64_t(ordinal));
    }
  });
}

TEST(TileShape, TellsElementsFromPadding) {
  forManySeeds([](Random &random) {
    TileShape shape = random.shape();
    std::set<Bits> elements = allElements(shape);
    ASSERT_EQ(shape.elements(), int64_t(elements.size()));
    Bits even = shape.allBits();
    for (Bits index = 0; index <= shape.allBits(); ++index)
      ASSERT_EQ(shape.contains(index), elements.contains(index));
    for (Bits index : elements)
      for (Bits bit : splitBits(even))
        even &= elements.contains(index ^ bit) ? ~Bits{0} : ~bit;
    EXPECT_EQ(shape.evenBits(), even);
  });
}

TEST(TileShape, MapsCoordinatesToOtherDimensions) {
  forManySeeds([](Random &random) {
    // A transpose that may also drop a dimension.
    TileShape shape = random.shape();
    SmallVector<int64_t> kept = llvm::to_vector(llvm::seq<int64_t>(shape.rank()));
    std::swap(kept[random.below(kept.size())], kept.back());
    kept.truncate(kept.size() - random.below(2));
    SmallVector<int64_t> dims(shape.rank(), -1);
    for (auto [to, from] : llvm::enumerate(kept))
      dims[from] = to;
    auto pick = [&](ArrayRef<int64_t> all) {
      return llvm::to_vector(llvm::map_range(kept, [&](int64_t dim) { return all[dim]; }));
    };

    TileShape target(pick(shape.getSizes()));
    LinearMap map = shape.mapTo(target, dims), first = shape.coordinateMap(0);
    for (const SmallVector<int64_t> &coordinates : allCoordinates(shape)) {
      ASSERT_EQ(map(shape.indexOf(coordinates)), target.indexOf(pick(coordinates)));
      ASSERT_EQ(first(shape.indexOf(coordinates)), coordinates[0]);
    }
  });
}

} // namespace
} // namespace mlir::tile
