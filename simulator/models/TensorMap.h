// The simulator's own encoding of a tensor map, whose real one is opaque.
#pragma once

#include "runtime/launch/Device.h"

namespace mlir::tile::sim {

/// A swizzle XORs the number of an address's 128-byte line into the number of its 16-byte chunk,
/// as far as its width reaches. A width of 16 is no swizzle.
inline uint32_t swizzled(uint32_t address, uint32_t swizzleBytes) {
  return address ^ (address / 128 * 16 % swizzleBytes);
}

/// Dimensions are listed innermost first, as an instruction's coordinates are.
struct alignas(8) TensorMap {
  static constexpr unsigned maxRank = 5;

  TensorMap() = default;
  /// Throws an Error for what cuTensorMapEncodeTiled refuses.
  explicit TensorMap(const tilec::runtime::TensorMap &map);

  uint64_t address;
  std::array<uint64_t, maxRank> sizes, byteStrides;
  std::array<uint32_t, maxRank> box;
  uint32_t rank, elementBytes, swizzleBytes, roundsToTf32, unused;
};
static_assert(sizeof(TensorMap) == tilec::runtime::TensorMap::encodedBytes);

} // namespace mlir::tile::sim
