// The facts of AMD's chips.
#pragma once

#include "pipeline/Target.h"

namespace mlir::tile::amd {

/// How a generation spells its buffer instructions' options.
struct BufferFormat {
  uint32_t descriptorFlags;
  /// The instruction's cache bits, by CachePolicy.
  std::array<uint32_t, 3> cacheBits;
};

struct Row {
  Chip chip;
  BufferFormat buffers;
};

std::vector<Row> chips();

} // namespace mlir::tile::amd
