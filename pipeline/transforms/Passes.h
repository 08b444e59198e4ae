// The passes that carry a schedule out, on tiles: see Passes.td.
#pragma once

#include "pipeline/ir/Pass.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "pipeline/transforms/Passes.h.inc"

} // namespace mlir::tile
