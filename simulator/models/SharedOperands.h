// The operands that NVIDIA's tensor cores read from shared memory, from the PTX ISA's "Shared
// Memory Matrix Layout" and "Matrix Descriptors".
#pragma once

#include "simulator/machine/Cluster.h"

namespace mlir::tile::sim {

/// One instruction's operand: 32 bytes of k, for each of A's rows or B's columns.
struct SharedOperand {
  static constexpr unsigned depthBytes = 32;

  /// Checks the accesses in the shared memory of `block`, and gives `visit` each element's row or
  /// column, its k, and its place.
  void read(ThreadBlock &block, const Access &access, const Clock &start,
            function_ref<void(unsigned, unsigned, const std::byte *)> visit) const;

  uint64_t descriptor;
  unsigned outers, elementBytes;
  bool isTransposed; ///< Whether k runs down the rows in memory.
};

} // namespace mlir::tile::sim
