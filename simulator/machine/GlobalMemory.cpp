#include "simulator/machine/GlobalMemory.h"

#include "simulator/machine/Cluster.h"

namespace mlir::tile::sim {

/// From one allocation to the next, so that a wild offset never lands in another.
constexpr uint64_t spacing = uint64_t{1} << 44;

uint64_t GlobalMemory::allocate(size_t size) {
  uint64_t address = lowestAddress + (allocations.size() + 1) * spacing;
  allocations.push_back(
      {{address, address + size, "scratch memory"}, std::vector<std::byte>(size)});
  return address;
}

GlobalMemory::Allocation *GlobalMemory::nearest(uint64_t address) {
  uint64_t number = (address - lowestAddress + spacing / 2) / spacing - 1;
  return number < allocations.size() ? &allocations[number] : nullptr;
}

void GlobalMemory::confine(Buffer buffer) {
  if (!llvm::is_contained(buffer.gaps, true))
    buffer.gaps.clear();
  Buffer &allocated = *nearest(buffer.begin);
  allocated = std::move(buffer);
}

bool GlobalMemory::holds(uint64_t address) {
  const Allocation *buffer = nearest(address);
  return buffer && address >= buffer->begin && address < buffer->end &&
         (buffer->gaps.empty() || !buffer->gaps[address - buffer->begin]);
}

std::byte *GlobalMemory::at(uint64_t address) {
  return nearest(address)->contents.data() + address % spacing;
}

std::byte *GlobalMemory::touch(const Access &access, const Clock &start, uint64_t address,
                               uint32_t size, uint32_t alignment) {
  const Allocation *buffer = nearest(address);
  if (!buffer)
    throw Fault(access.op, "out of bounds: {0} touches address {1:x}, which is near no buffer",
                access.thread->name(), address);
  auto offset = int64_t(address - buffer->begin);
  if (address < buffer->begin || address + size > buffer->end)
    throw Fault(access.op, "out of bounds: {0} touches {1} bytes at byte {2} of {3}, which has {4}",
                access.thread->name(), size, offset, buffer->name, buffer->end - buffer->begin);
  for (int64_t byte = offset; !buffer->gaps.empty() && byte < offset + size; ++byte)
    if (buffer->gaps[byte])
      throw Fault(access.op,
                  "out of bounds: {0} touches byte {1} of {2}, which is in no argument's view",
                  access.thread->name(), byte, buffer->name);
  if (address % alignment)
    throw Fault(access.op, "misaligned: {0} touches byte {1} of {2}, and needs a multiple of {3}",
                access.thread->name(), offset, buffer->name, alignment);
  if (access.thread->machine().startsEarly && !access.thread->hasAwaitedEarlierLaunch)
    throw Fault(access.op,
                "race on byte {0} of {1}: this {2} may overtake the launch ahead of this one",
                offset, buffer->name, access.describe());
  if (buffer->isWritten)
    History::forEachChunk(address, size, [&](uint64_t chunk, uint16_t bytes) {
      if (std::optional<Race> race = histories[chunk].add(access, start, Memory::Global, bytes)) {
        uint64_t byte = chunk * History::chunkBytes + race->byteInChunk - buffer->begin;
        throw race->report(access, llvm::formatv("byte {0} of {1}", byte, buffer->name).str());
      }
    });
  return at(address);
}

} // namespace mlir::tile::sim
