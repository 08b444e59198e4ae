// Chooses the device API that an object needs.
#pragma once

#include "runtime/launch/Device.h"

namespace tilec::runtime {

/// Loads the API that `requirements` names, and opens a device that meets them.
std::unique_ptr<Device> openDevice(const Requirements &requirements);

} // namespace tilec::runtime
