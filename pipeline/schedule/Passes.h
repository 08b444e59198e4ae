// The passes that choose how a kernel runs: see Passes.td.
#pragma once

#include "pipeline/ir/Pass.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "pipeline/schedule/Passes.h.inc"

} // namespace mlir::tile
