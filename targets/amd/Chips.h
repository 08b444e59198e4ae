// The facts of AMD's chips.
#pragma once

#include "pipeline/ir/Target.h"

#include "llvm/ADT/StringMap.h"

namespace mlir::tile::amd {

/// How a generation spells its buffer instructions' options.
struct BufferFormat {
  uint32_t descriptorFlags;
  /// The instruction's cache bits, by CachePolicy.
  std::array<uint32_t, 3> cacheBits;
};

/// The instruction set. Its generations differ in how a wave counts its accesses in flight.
enum class Isa : uint8_t { Cdna, Rdna3, Rdna4 };

/// How a matrix instruction is issued.
struct Encoding {
  StringRef op;             ///< In the ROCDL dialect.
  unsigned repeats = 1;     ///< How many of that op share the operands' k.
  bool widensToF16 = false; ///< Whether the operands are f8, and the op takes f16.
  /// For the op that applies scales, and takes any small floats: its code for the operands' type.
  std::optional<unsigned> format = std::nullopt;
};

struct Row {
  Chip chip;
  BufferFormat buffers;
  Isa isa;
  StringRef hip; ///< The oldest version that has the chip, and loads a code object of version 5.
  llvm::StringMap<Encoding> encodings; ///< By the names of the chip's matrix instructions.
};

/// CDNA's instruction for f32, which keeps subnormals and takes one element from each lane.
constexpr StringLiteral mfmaF32 = "mfma.f32.16x16x4f32";

ArrayRef<Row> chips();
/// The chip of this name, or null.
const Row *findChip(StringRef name);

} // namespace mlir::tile::amd
