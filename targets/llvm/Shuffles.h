// gpu.shuffle, as its documentation has it. Upstream's lowerings differ from that: AMD's for a
// shuffle up, and NVIDIA's for fewer lanes than a warp has, or an offset of a warp or more.
#pragma once

#include "pipeline/ir/Builder.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {

/// What one lane knows of a shuffle of a word.
struct Shuffle {
  gpu::ShuffleOp op;
  Value width;     ///< At most the warp's size.
  Value takesPart; ///< Whether it is among the first `width` lanes.
  Value source;    ///< The lane that it reads, or itself if its result is not valid.
};

/// Replaces each gpu.shuffle. `exchange` builds the chip's instruction, and gives the word read.
void expandShuffles(ModuleOp module, function_ref<Value(ArithBuilder &, const Shuffle &)> exchange);

} // namespace mlir::tile
