#include "runtime/devices/vulkan/PhysicalDevice.h"

#include "runtime/devices/vulkan/Features.h"
#include "runtime/devices/vulkan/FloatControls.h"
#include "runtime/launch/ApiVersion.h"
#include "runtime/support/Fail.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "runtime/rules/processors.h"

namespace tilec::runtime::vulkan {
namespace {

int preferenceOf(const PhysicalDevice &device) {
  switch (device.properties.deviceType) {
  case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
    return 2;
  case VK_PHYSICAL_DEVICE_TYPE_CPU:
    return 0;
  default:
    return 1;
  }
}

/// Empty if the device cannot compute.
std::optional<PhysicalDevice> inspect(const Instance &vk, VkPhysicalDevice handle) {
  PhysicalDevice device{handle};
  vk.vkGetPhysicalDeviceProperties(handle, &device.properties);
  device.floats.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES;
  VkPhysicalDeviceProperties2 more{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &device.floats};
  if (device.properties.apiVersion >= VK_API_VERSION_1_2)
    vk.vkGetPhysicalDeviceProperties2(handle, &more);
  for (const VkQueueFamilyProperties &family :
       enumerate<VkQueueFamilyProperties>(vk.vkGetPhysicalDeviceQueueFamilyProperties, handle)) {
    device.timestampBits = family.timestampValidBits;
    if (family.queueFlags & VK_QUEUE_COMPUTE_BIT)
      return device;
    ++device.queueFamily;
  }
  return std::nullopt;
}

std::vector<std::string> findGapsInProfile(const Instance &vk, const PhysicalDevice &device,
                                           const Requirements &needs) {
  if (needs.vendorId && needs.vendorId != device.properties.vendorID)
    return {fmt::format("the vendor's id {:#x}, for which this profile is", needs.vendorId)};
  if (needs.subgroupSize &&
      !PREFIX_tilec_has_subgroups(device.handle, vk.vkGetPhysicalDeviceProperties2,
                                  needs.subgroupSize))
    return {fmt::format("subgroups of {} that shuffle", needs.subgroupSize)};
  for (const std::string &name : needs.extensions)
    if (!PREFIX_tilec_has_extension(device.handle, vk.vkEnumerateDeviceExtensionProperties,
                                    name.c_str()))
      return {name};
  for (const auto &[m, n, k, operand, sum] : needs.matrices)
    if (!PREFIX_tilec_has_matrices(device.handle,
                                   reinterpret_cast<PREFIX_tilec_list_matrices>(vk.listMatrices), m,
                                   n, k, operand.c_str(), sum.c_str()))
      return {fmt::format("cooperative matrices of {}x{}x{} {}", m, n, k, operand)};
  return {};
}

/// What the device lacks of `requirements`, and of what every launch needs.
std::vector<std::string> findGaps(const Instance &vk, const PhysicalDevice &device,
                                  const Requirements &requirements) {
  uint32_t code = device.properties.apiVersion;
  ApiVersion needed = std::max(ApiVersion::parse(requirements.apiVersion), ApiVersion{1, 2});
  if (ApiVersion{VK_API_VERSION_MAJOR(code), VK_API_VERSION_MINOR(code)} < needed)
    return {"Vulkan " + needed.str()};

  if (std::vector<std::string> gaps = findGapsInProfile(vk, device, requirements); !gaps.empty())
    return gaps;
  Features offered(code, requirements.extensions);
  vk.vkGetPhysicalDeviceFeatures2(device.handle, offered.head());
  if (!offered["bufferDeviceAddress"])
    return {"bufferDeviceAddress"};
  std::vector<std::string> gaps;
  std::ranges::copy_if(requirements.features, std::back_inserter(gaps),
                       [&](const std::string &name) { return !offered[name]; });
  std::ranges::copy_if(requirements.floatControls, std::back_inserter(gaps),
                       [&](const std::string &name) { return !hasFloatControl(device, name); });
  return gaps;
}

} // namespace

PhysicalDevice choosePhysicalDevice(const Instance &vk, const Requirements &requirements) {
  std::vector<PhysicalDevice> fit;
  std::vector<std::string> unfit;
  for (VkPhysicalDevice handle :
       enumerate<VkPhysicalDevice>(vk.vkEnumeratePhysicalDevices, vk.handle)) {
    std::optional<PhysicalDevice> device = inspect(vk, handle);
    if (!device)
      continue;
    if (std::vector<std::string> gaps = findGaps(vk, *device, requirements); gaps.empty())
      fit.push_back(*device);
    else
      unfit.push_back(
          fmt::format("{} lacks {}", device->properties.deviceName, fmt::join(gaps, ", ")));
  }
  if (!fit.empty())
    return std::ranges::max(fit, {}, preferenceOf);
  if (!unfit.empty())
    fail("no Vulkan device can run this object: {}", fmt::join(unfit, "; "));
  fail("there is no Vulkan device: install your GPU's driver, or mesa-vulkan-drivers to run on "
       "the CPU");
}

unsigned countProcessors(const Instance &vk, const PhysicalDevice &device) {
  return PREFIX_tilec_count_processors(device.handle, vk.vkEnumerateDeviceExtensionProperties,
                                       vk.vkGetPhysicalDeviceProperties2);
}

} // namespace tilec::runtime::vulkan
