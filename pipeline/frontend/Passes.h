// The passes that bring a source to the core ops: see Passes.td.
#pragma once

#include "pipeline/ir/Pass.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "pipeline/frontend/Passes.h.inc"

} // namespace mlir::tile
