// Blackwell's tensor memory, from the PTX ISA's "Tensor Memory" and "Memory Consistency Model for
// 5th generation of TensorCore operations".
#pragma once

#include "simulator/machine/Cluster.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

#include <map>

namespace mlir::tile::sim {

/// What a thread's next access to tensor memory follows. That is less than the thread itself does:
/// it takes a fence to carry an order from one to the other, in either direction.
struct TensorOrder : State {
  explicit TensorOrder(Thread &) {}
  Clock clock;
};

/// One block's, which checks every access to it.
class TensorMemory : public State {
public:
  static constexpr uint32_t lanes = 128, columns = 512, cellBytes = 4;

  explicit TensorMemory(ThreadBlock &block) : block(block) {}

  /// Gives the address.
  uint32_t allocate(const Call &call, uint32_t count);
  void relinquish() { mayAllocate = false; }
  /// `access` is a write, since it must follow all others.
  void free(const Access &access, const Clock &start, uint32_t address, uint32_t count);

  /// Throws a Fault if the kernel's instructions do not all name the same.
  void noteGroup(const Call &call, NVVM::CTAGroupKind group);

  /// Throws a Fault unless the bytes, which start `skipped` bytes into the cell at `address`, are
  /// allocated, are free of any access that `start` does not follow, and have been written if this
  /// reads them. Gives their place.
  std::byte *touch(const Access &access, const Clock &start, uint32_t address, uint32_t size,
                   uint32_t skipped = 0);

  void finish() override;

private:
  struct Chunk {
    uint16_t written = 0;
    History history;
  };
  /// Its lanes follow one another.
  struct Allocation {
    Operation *op;
    uint32_t count;
    std::vector<std::byte> contents;
    std::vector<Chunk> chunks;
  };

  ThreadBlock &block;
  std::map<uint32_t, Allocation> allocations; ///< By their first columns.
  uint32_t lastCount = columns;
  bool mayAllocate = true;
  std::optional<std::pair<Operation *, NVVM::CTAGroupKind>> firstGroup;
};

constexpr uint32_t tensorAddress(uint32_t lane, uint32_t column) { return lane << 16 | column; }

} // namespace mlir::tile::sim
