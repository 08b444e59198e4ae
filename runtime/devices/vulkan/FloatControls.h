// What a device can be told about floats.
#pragma once

#include "runtime/devices/vulkan/PhysicalDevice.h"

namespace tilec::runtime::vulkan {

/// Whether the property that the metadata calls `name` is true.
bool hasFloatControl(const PhysicalDevice &device, const std::string &name);

/// `module`, with modes that keep subnormals in each width for which the device allows that.
std::vector<uint32_t> keepSubnormals(const PhysicalDevice &device,
                                     const std::vector<uint32_t> &module);

} // namespace tilec::runtime::vulkan
