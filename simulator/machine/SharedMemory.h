// One block's shared memory, which checks every access to it.
#pragma once

#include "simulator/machine/Clock.h"

#include "mlir/IR/Operation.h"

namespace mlir::tile::sim {
class Thread;

/// Who touches memory, and when that is complete.
struct Access {
  enum class Kind : uint8_t {
    Direct,     ///< Complete when the instruction is.
    Background, ///< Asynchronous, but coherent with the thread's own accesses: cp.async.
    Proxy,      ///< Asynchronous, through the tensor engine or wgmma.
    Atomic,     ///< Direct, and in no race with another of its kind.
  };

  Operation *op;
  const Thread *thread;
  Moment done;
  Kind kind;
  bool writes;
};

class SharedMemory {
public:
  explicit SharedMemory(uint32_t size);

  /// Throws a Fault unless the bytes exist, are aligned, are free of any access that `start` does
  /// not follow, and have been written if this reads them. Gives their place.
  std::byte *touch(const Access &access, const Clock &start, uint32_t offset, uint32_t size,
                   uint32_t alignment);

private:
  static constexpr uint32_t chunkBytes = 16;

  /// The accesses that a later one might race with: each byte's last write, and the reads since.
  struct Record {
    Access access;
    uint16_t bytes;
  };
  struct Chunk {
    uint16_t written = 0;
    std::vector<Record> records;
  };

  void touchChunk(const Access &access, const Clock &start, uint32_t number, uint16_t bytes);

  std::vector<std::byte> contents;
  std::vector<Chunk> chunks;
};

} // namespace mlir::tile::sim
