#include "targets/nvidia/hopper/Hopper.h"

#include "targets/nvidia/hopper/HopperDialect.cpp.inc"

#define GET_OP_CLASSES
#include "targets/nvidia/hopper/HopperOps.cpp.inc"

void mlir::hopper::HopperDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "targets/nvidia/hopper/HopperOps.cpp.inc"
      >();
}
