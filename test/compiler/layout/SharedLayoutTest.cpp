#include "pipeline/layout/SharedLayout.h"
#include "test/compiler/layout/Testing.h"

#include <bit>

namespace mlir::tile {
namespace {

struct Buffer {
  explicit Buffer(Random &random)
      : shape({random.oneOf({4, 8, 16, 24, 32}), random.oneOf({5, 8, 16, 32, 48, 64, 96})}),
        elementBytes(random.oneOf({1, 2, 4, 8})), swizzleBytes(widestSwizzle(shape, elementBytes)),
        offsets(swizzledLayout(shape, elementBytes, swizzleBytes)) {}

  unsigned byteOffset(int64_t row, int64_t column) const {
    return offsets(shape.indexOf({row, column})) * elementBytes;
  }

  TileShape shape;
  unsigned elementBytes, swizzleBytes;
  LinearMap offsets;
};

TEST(SharedLayout, GivesEachElementItsOwnPlaceInTheBuffer) {
  forManySeeds([](Random &random) {
    Buffer buffer(random);
    std::set<int64_t> places;
    for (Bits index : allElements(buffer.shape))
      ASSERT_TRUE(places.insert(buffer.offsets(index)).second);
    EXPECT_LT(*places.rbegin() * buffer.elementBytes,
              swizzledBytes(buffer.shape, buffer.elementBytes, buffer.swizzleBytes));
  });
}

TEST(SharedLayout, SwizzlesAsTheTensorCopyEngineDoes) {
  forManySeeds([](Random &random) {
    Buffer buffer(random);
    unsigned width = buffer.swizzleBytes, rows = std::bit_ceil<unsigned>(buffer.shape.size(0));
    if (!width)
      return;
    ASSERT_EQ(buffer.shape.size(1) * buffer.elementBytes % width, 0);
    for (const SmallVector<int64_t> &at : allCoordinates(buffer.shape)) {
      unsigned inRow = at[1] * buffer.elementBytes;
      unsigned plain = (inRow / width * rows + at[0]) * width + inRow % width;
      // Address bits from 7 up flip as many from 4 up as number the chunks of a panel's row.
      ASSERT_EQ(buffer.byteOffset(at[0], at[1]), plain ^ (plain >> 7 & (width / 16 - 1)) << 4);
    }
  });
}

TEST(SharedLayout, ServesEightRowsOfAChunkInOnePass) {
  forManySeeds([](Random &random) {
    Buffer buffer(random);
    if (!buffer.swizzleBytes)
      return;
    for (int64_t top = 0; top < buffer.shape.size(0); top += 8) {
      for (int64_t column = 0; column < buffer.shape.size(1); column += 16 / buffer.elementBytes) {
        SmallVector<unsigned> rows;
        for (int64_t row = top; row < top + 8; ++row)
          rows.push_back(buffer.byteOffset(row, column));
        ASSERT_EQ(bankPasses(rows, 16), 1U);
      }
    }
  });
}

TEST(SharedLayout, FindsTheWidestAccessThatIsContiguousForEveryThread) {
  forManySeeds([](Random &random) {
    Buffer buffer(random);
    Layout layout = random.layout(buffer.shape, {.laneBits = 5});
    SmallVector<Bits> covered = contiguousRegisters(layout, buffer.offsets, buffer.elementBytes);
    auto isContiguous = [&](ArrayRef<Bits> bits) {
      LinearMap element(bits);
      Bits count = Bits{1} << bits.size();
      for (Bits first = 0; first <= buffer.shape.allBits(); ++first)
        for (Bits i = 0; i < count && !(first & element.reach()); ++i)
          if (buffer.offsets(first ^ element(i)) != buffer.offsets(first) / count * count + i)
            return false;
      return count * buffer.elementBytes <= maxAccessBytes &&
             !(element.reach() & ~layout.registerBits());
    };
    EXPECT_TRUE(isContiguous(covered));
    covered.emplace_back();
    for (Bits bit : splitBits(layout.registerBits())) {
      covered.back() = bit;
      EXPECT_FALSE(isContiguous(covered));
    }
  });
}

} // namespace
} // namespace mlir::tile
