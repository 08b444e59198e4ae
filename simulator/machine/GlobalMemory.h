// The device's memory. Its addresses are the same in every run, and far from one another.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace mlir::tile::sim {
class Call;

class GlobalMemory {
public:
  uint64_t allocate(size_t size);
  /// Kernels may touch only these bytes of the allocation that holds them, and not those of
  /// them that `gaps` marks.
  void confine(uint64_t address, size_t size, std::string name, std::vector<bool> gaps);

  /// Whether kernels may touch this byte.
  bool holds(uint64_t address);
  /// For the host, which is trusted.
  std::byte *at(uint64_t address);
  /// For a kernel. Throws a Fault if the bytes are outside every buffer, or misaligned.
  std::byte *touch(const Call &call, uint64_t address, uint32_t size, uint32_t alignment);

private:
  struct Allocation {
    std::vector<std::byte> contents;
    uint64_t begin, end;
    std::string name;
    std::vector<bool> gaps; ///< From `begin` on. Empty if there is none.
  };
  Allocation *nearest(uint64_t address);

  std::vector<Allocation> allocations;
};

} // namespace mlir::tile::sim
