// The hopper dialect: see HopperOps.td.
#pragma once

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

#include "targets/nvidia/hopper/HopperDialect.h.inc"

#define GET_OP_CLASSES
#include "targets/nvidia/hopper/HopperOps.h.inc"
