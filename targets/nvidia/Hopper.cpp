#include "targets/nvidia/Hopper.h"

#include "targets/nvidia/HopperDialect.cpp.inc"

#define GET_OP_CLASSES
#include "targets/nvidia/HopperOps.cpp.inc"

void mlir::hopper::HopperDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "targets/nvidia/HopperOps.cpp.inc"
      >();
}
