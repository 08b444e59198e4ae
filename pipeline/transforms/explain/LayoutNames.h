// Layouts in words, and in pictures.
#pragma once

#include "pipeline/ir/Target.h"

namespace mlir::tile {

/// "mma.m16n8k16.f16 accumulator, 2x2 warps"
std::string nameOf(const Layout &layout, const Chip &chip);

/// A table of the first thread that holds each element, as `warp:lane`. A tile of more than two
/// dimensions shows its first matrix.
void draw(const Layout &layout, raw_ostream &stream);

} // namespace mlir::tile
