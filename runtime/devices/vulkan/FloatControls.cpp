#include "runtime/devices/vulkan/FloatControls.h"

#include <cstring>

#include "runtime/rules/float_controls.h"

namespace tilec::runtime::vulkan {

bool hasFloatControl(const PhysicalDevice &device, const std::string &name) {
  return PREFIX_tilec_has_float_control(&device.floats, name.c_str());
}

std::vector<uint32_t> keepSubnormals(const PhysicalDevice &device,
                                     const std::vector<uint32_t> &module) {
  auto copyTo = [&](uint32_t *to) {
    return PREFIX_tilec_keep_subnormals(&device.floats, module.data(), module.size(), to);
  };
  std::vector<uint32_t> copy(copyTo(nullptr));
  copyTo(copy.data());
  return copy;
}

} // namespace tilec::runtime::vulkan
