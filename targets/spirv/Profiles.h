// What each vendor's Vulkan devices have beyond the portable target.
#pragma once

#include "pipeline/ir/Target.h"

namespace mlir::tile::spv {

constexpr unsigned lavapipeVendorId = 0x10005;

struct Profile {
  StringRef name, description;
  unsigned vendorId, subgroupSize, sharedKiB, processorSharedKiB, processors;
  std::vector<MatrixInstruction> instructions;
  unsigned threadRegisters = 255;
};

ArrayRef<Profile> profiles();

} // namespace mlir::tile::spv
