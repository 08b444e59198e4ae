#include "simulator/machine/SharedMemory.h"

#include "simulator/machine/Cluster.h"

#include <bit>

namespace mlir::tile::sim {

/// A NaN in every float format.
constexpr std::byte poison{0xFF};

SharedMemory::SharedMemory(uint32_t size)
    : contents(size, poison), chunks(llvm::divideCeil(size, chunkBytes)) {}

static std::string describe(const Access &access) {
  return llvm::formatv("{0}{1} by {2}",
                       access.kind == Access::Kind::Direct   ? ""
                       : access.kind == Access::Kind::Atomic ? "atomic "
                                                             : "asynchronous ",
                       access.writes ? "write" : "read", access.thread->name());
}

std::byte *SharedMemory::touch(const Access &access, const Clock &start, uint32_t offset,
                               uint32_t size, uint32_t alignment) {
  if (uint64_t{offset} + size > contents.size())
    throw Fault(
        access.op,
        "out of bounds: this {0} takes {1} bytes at byte {2} of shared memory, which has {3}",
        describe(access), size, int32_t(offset), contents.size());
  if (offset % alignment)
    throw Fault(access.op,
                "misaligned: this {0} is at byte {1} of shared memory, and needs a multiple of {2}",
                describe(access), offset, alignment);
  for (uint32_t at = offset, end = offset + size; at < end;) {
    uint32_t length = std::min(end - at, chunkBytes - at % chunkBytes);
    touchChunk(access, start, at / chunkBytes, ((1U << length) - 1) << at % chunkBytes);
    at += length;
  }
  return contents.data() + offset;
}

static Fault race(const Access &access, const Access &earlier, uint32_t offset, bool onlyUnfenced) {
  return Fault(access.op, "race on byte {0} of shared memory: this {1} may overtake another access",
               offset, describe(access))
      .note(earlier.op, "{0} between this {1} and it",
            onlyUnfenced ? "there is no proxy fence"
            : earlier.kind == Access::Kind::Direct || earlier.kind == Access::Kind::Atomic
                ? "there is no barrier"
                : "a wait or a barrier is missing",
            describe(earlier));
}

void SharedMemory::touchChunk(const Access &access, const Clock &start, uint32_t number,
                              uint16_t bytes) {
  Chunk &chunk = chunks[number];
  auto firstOf = [&](uint16_t some) { return number * chunkBytes + std::countr_zero(some); };
  for (auto &[earlier, its] : chunk.records) {
    if (!(its & bytes))
      continue;
    bool ordered = start.follows(earlier.done);
    if (!ordered && access.kind == Access::Kind::Atomic && earlier.kind == Access::Kind::Atomic)
      continue;
    bool unfenced = access.kind == Access::Kind::Proxy && earlier.kind != Access::Kind::Proxy &&
                    earlier.writes && !start.followsWithFence(earlier.done);
    if ((!ordered && (access.writes || earlier.writes)) || unfenced)
      throw race(access, earlier, firstOf(its & bytes), ordered);
    // Whatever would race with an access that this one follows will race with this one.
    if (access.writes || (!earlier.writes && (ordered || earlier.done.actor == access.done.actor)))
      its &= ~bytes;
  }
  if (uint16_t missing = bytes & ~chunk.written;
      missing && (!access.writes || access.kind == Access::Kind::Atomic))
    throw Fault(
        access.op,
        "uninitialised: this {0} takes byte {1} of shared memory, which nothing has written",
        describe(access), firstOf(missing));
  chunk.written |= bytes;
  std::erase_if(chunk.records, [](const Record &record) { return !record.bytes; });
  chunk.records.push_back({access, bytes});
}

} // namespace mlir::tile::sim
