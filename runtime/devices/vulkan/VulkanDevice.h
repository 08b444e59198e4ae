// Launching SPIR-V through Vulkan.
#pragma once

#include "runtime/launch/Device.h"

namespace tilec::runtime::vulkan {

std::unique_ptr<Device> openDevice(const Requirements &requirements);

} // namespace tilec::runtime::vulkan
