#include "simulator/machine/GlobalMemory.h"

#include "simulator/machine/Cluster.h"

namespace mlir::tile::sim {

/// Allocation n starts at (n + 1) times this, so that a wild offset never lands in another.
constexpr uint64_t spacing = uint64_t{1} << 44;

uint64_t GlobalMemory::allocate(size_t size) {
  uint64_t address = (allocations.size() + 1) * spacing;
  allocations.push_back({std::vector<std::byte>(size), address, address + size, "scratch memory"});
  return address;
}

GlobalMemory::Allocation *GlobalMemory::nearest(uint64_t address) {
  uint64_t number = (address + spacing / 2) / spacing - 1;
  return number < allocations.size() ? &allocations[number] : nullptr;
}

void GlobalMemory::confine(uint64_t address, size_t size, std::string name,
                           std::vector<bool> gaps) {
  Allocation &allocation = *nearest(address);
  allocation.begin = address;
  allocation.end = address + size;
  allocation.name = std::move(name);
  if (llvm::is_contained(gaps, true))
    allocation.gaps = std::move(gaps);
}

bool GlobalMemory::holds(uint64_t address) {
  const Allocation *buffer = nearest(address);
  return buffer && address >= buffer->begin && address < buffer->end &&
         (buffer->gaps.empty() || !buffer->gaps[address - buffer->begin]);
}

std::byte *GlobalMemory::at(uint64_t address) {
  return nearest(address)->contents.data() + address % spacing;
}

std::byte *GlobalMemory::touch(const Call &call, uint64_t address, uint32_t size,
                               uint32_t alignment) {
  const Allocation *buffer = nearest(address);
  if (!buffer)
    throw Fault(call.op, "out of bounds: {0} touches address {1:x}, which is near no buffer",
                call.thread.name(), address);
  auto offset = int64_t(address - buffer->begin);
  if (address < buffer->begin || address + size > buffer->end)
    throw Fault(call.op, "out of bounds: {0} touches {1} bytes at byte {2} of {3}, which has {4}",
                call.thread.name(), size, offset, buffer->name, buffer->end - buffer->begin);
  for (int64_t byte = offset; !buffer->gaps.empty() && byte < offset + size; ++byte)
    if (buffer->gaps[byte])
      throw Fault(call.op,
                  "out of bounds: {0} touches byte {1} of {2}, which is in no argument's view",
                  call.thread.name(), byte, buffer->name);
  if (address % alignment)
    throw Fault(call.op, "misaligned: {0} touches byte {1} of {2}, and needs a multiple of {3}",
                call.thread.name(), offset, buffer->name, alignment);
  return at(address);
}

} // namespace mlir::tile::sim
