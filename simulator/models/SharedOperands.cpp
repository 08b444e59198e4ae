#include "simulator/models/SharedOperands.h"

#include "simulator/models/TensorMap.h"

namespace mlir::tile::sim {
namespace {

constexpr unsigned unitBytes = 16;

/// A matrix descriptor. `outer` numbers A's rows or B's columns.
struct Descriptor {
  explicit Descriptor(uint64_t bits)
      : start(field(bits, 0)), leading(field(bits, 16)), stride(field(bits, 32)),
        swizzleBytes(bits >> 62 ? 256 >> (bits >> 62) : unitBytes) {}
  static uint32_t field(uint64_t bits, unsigned shift) { return (bits >> shift & 0x3FFF) << 4; }

  uint32_t kMajor(unsigned outer, unsigned kBytes) const {
    uint32_t along = swizzleBytes == unitBytes ? kBytes / unitBytes * leading : kBytes;
    return swizzled(start + outer / 8 * stride + outer % 8 * swizzleBytes + along, swizzleBytes);
  }
  uint32_t outerMajor(unsigned outerBytes, unsigned k) const {
    auto [panel, group] =
        swizzleBytes == unitBytes ? std::pair(stride, leading) : std::pair(leading, stride);
    return swizzled(start + outerBytes / swizzleBytes * panel + outerBytes % swizzleBytes +
                        k / 8 * group + k % 8 * swizzleBytes,
                    swizzleBytes);
  }

  uint32_t start, leading, stride, swizzleBytes;
};

} // namespace

void SharedOperand::read(ThreadBlock &block, const Access &access, const Clock &start,
                         function_ref<void(unsigned, unsigned, const std::byte *)> visit) const {
  Descriptor fields(descriptor);
  uint32_t window = block.sharedBase() & ~0x3FFFF;
  unsigned perUnit = unitBytes / elementBytes;
  for (unsigned outer = 0; outer < outers; outer += isTransposed ? perUnit : 1)
    for (unsigned k = 0; k < depthBytes / elementBytes; k += isTransposed ? 1 : perUnit) {
      uint32_t address = isTransposed ? fields.outerMajor(outer * elementBytes, k)
                                      : fields.kMajor(outer, k * elementBytes);
      const std::byte *unit =
          block.cluster.touchShared(access, start, window + address, unitBytes, unitBytes);
      for (unsigned i = 0; i < perUnit; ++i)
        visit(outer + (isTransposed ? i : 0), k + (isTransposed ? 0 : i), unit + i * elementBytes);
    }
}

} // namespace mlir::tile::sim
