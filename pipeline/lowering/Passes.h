// The passes that make one thread's code and its entry point: see Passes.td.
#pragma once

#include "pipeline/ir/Pass.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "pipeline/lowering/Passes.h.inc"

} // namespace mlir::tile
