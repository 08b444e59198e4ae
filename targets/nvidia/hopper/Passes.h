// Hopper's own passes: see Passes.td.
#pragma once

#include "pipeline/ir/Pass.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "targets/nvidia/hopper/Passes.h.inc"

} // namespace mlir::tile
