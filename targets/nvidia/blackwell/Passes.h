// Blackwell's own passes: see Passes.td.
#pragma once

#include "pipeline/ir/Pass.h"
#include "targets/nvidia/blackwell/Blackwell.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "targets/nvidia/blackwell/Passes.h.inc"

} // namespace mlir::tile
