// The facts of AMD's chips.
#pragma once

#include "pipeline/ir/Target.h"

namespace mlir::tile::amd {

/// How a generation spells its buffer instructions' options.
struct BufferFormat {
  uint32_t descriptorFlags;
  /// The instruction's cache bits, by CachePolicy.
  std::array<uint32_t, 3> cacheBits;
};

/// The instruction set. Its generations differ in how a wave counts its accesses in flight.
enum class Isa : uint8_t { Cdna, Rdna3, Rdna4 };

struct Row {
  Chip chip;
  BufferFormat buffers;
  Isa isa;
  StringRef hip; ///< The oldest version that has the chip, and loads a code object of version 5.
};

ArrayRef<Row> chips();
/// The chip of this name, or null.
const Row *findChip(StringRef name);

} // namespace mlir::tile::amd
