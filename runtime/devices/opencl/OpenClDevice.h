// Launches SPIR-V kernels through OpenCL.
#pragma once

#include "runtime/launch/Device.h"

namespace tilec::runtime::opencl {

std::unique_ptr<Device> openDevice(const Requirements &requirements);

} // namespace tilec::runtime::opencl
