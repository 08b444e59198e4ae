// Launching PTX through the CUDA driver.
#pragma once

#include "runtime/launch/Device.h"

namespace tilec::runtime::cuda {

/// Opens the first visible GPU that can run the required architecture.
std::unique_ptr<Device> openDevice(const Requirements &requirements);

/// Whether PTX for `architecture` runs on a GPU of compute capability `major`.`minor`.
bool runsOn(std::string_view architecture, int major, int minor);

} // namespace tilec::runtime::cuda
