// Random shapes and layouts, and slow but plain definitions to hold the algebra against.
#pragma once

#include "pipeline/layout/Layout.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <gtest/gtest.h>
#include <map>
#include <random>
#include <set>

namespace mlir::tile {

/// It avoids the standard distributions, so a seed gives the same case with every C++ library.
class Random {
public:
  explicit Random(unsigned seed) : engine(seed) {}

  unsigned below(unsigned limit) { return engine() % limit; }
  int64_t oneOf(std::initializer_list<int64_t> choices) {
    return choices.begin()[below(choices.size())];
  }

  LinearMap map(unsigned inputBits, unsigned outputBits) {
    SmallVector<Bits> images(inputBits);
    for (Bits &image : images)
      image = below(4) ? below(1U << outputBits) : 0;
    return LinearMap(images);
  }

  /// Of up to three dimensions, and small enough to enumerate.
  TileShape shape() {
    for (;;) {
      SmallVector<int64_t> sizes(1 + below(3));
      for (int64_t &size : sizes)
        size = oneOf({1, 2, 3, 4, 5, 7, 8, 12, 16, 24, 32, 64, 128});
      if (TileShape shape(sizes); shape.indexBits() <= 11)
        return shape;
    }
  }

  BlockShape block() { return {.laneBits = 5 + below(2), .warpBits = below(3)}; }

  /// Some of its thread bits make copies.
  Layout layout(const TileShape &shape, BlockShape block) {
    SmallVector<Bits> free = splitBits(shape.allBits()), images(block.threadBits());
    for (Bits &image : images) {
      if (free.empty() || !below(8))
        continue;
      std::swap(free[below(free.size())], free.back());
      image = free.pop_back_val();
    }
    return {shape, LinearMap(images), block.laneBits};
  }

private:
  std::mt19937 engine;
};

/// Checks `property` on many seeds, and stops at the first that fails, which it names.
inline void forManySeeds(function_ref<void(Random &)> property) {
  for (unsigned seed = 0; seed < 300 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    property(random);
  }
}

/// Each element's coordinates, in row-major order.
inline std::vector<SmallVector<int64_t>> allCoordinates(const TileShape &shape) {
  std::vector<SmallVector<int64_t>> all(1);
  for (int64_t size : shape.getSizes())
    for (const SmallVector<int64_t> &outer : std::exchange(all, {}))
      for (int64_t coordinate = 0; coordinate < size; ++coordinate)
        all.emplace_back(outer).push_back(coordinate);
  return all;
}

inline std::set<Bits> allElements(const TileShape &shape) {
  std::set<Bits> indices;
  for (const SmallVector<int64_t> &coordinates : allCoordinates(shape))
    indices.insert(shape.indexOf(coordinates));
  return indices;
}

inline unsigned threadsOf(const Layout &layout) { return 1U << layout.threads().inputBits(); }

/// The elements in a thread's registers, without the padding.
inline std::set<Bits> heldBy(const Layout &layout, unsigned thread) {
  std::set<Bits> held;
  for (Bits first : layout.registers())
    if (Bits index = first ^ layout.threads()(thread); layout.shape().contains(index))
      held.insert(index);
  return held;
}

/// The passes that 32 banks of 4 bytes need to serve `bytes` at each of `byteOffsets`.
inline size_t bankPasses(ArrayRef<unsigned> byteOffsets, unsigned bytes) {
  std::map<unsigned, std::set<unsigned>> wordsOfBank;
  size_t passes = 0;
  for (unsigned first : byteOffsets) {
    for (unsigned word = first / 4; word * 4 < first + bytes; ++word) {
      wordsOfBank[word % 32].insert(word);
      passes = std::max(passes, wordsOfBank[word % 32].size());
    }
  }
  return passes;
}

} // namespace mlir::tile
