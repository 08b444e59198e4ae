// Vulkan's optional features, by the names that the metadata gives them.
#pragma once

#include "runtime/devices/vulkan/Profiles.h"

#include <string>

namespace tilec::runtime::vulkan {

/// A chain of feature structures, to be queried or enabled through `head`. All start off.
class Features {
public:
  /// The chain has the structures that a device of this version knows, with these extensions.
  Features(uint32_t apiVersion, const std::vector<std::string> &extensions);
  Features(const Features &) = delete;
  Features &operator=(const Features &) = delete;

  VkPhysicalDeviceFeatures2 *head() { return &core; }
  /// Throws an Error for a name that tilec never asks for.
  VkBool32 &operator[](std::string_view name);

private:
  PREFIX_tilec_vulkan_words layouts = PREFIX_tilec_structure(PREFIX_tilec_explicit_layout, nullptr);
  PREFIX_tilec_vulkan_words matrices =
      PREFIX_tilec_structure(PREFIX_tilec_matrix_features, nullptr);
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
  VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
};

} // namespace tilec::runtime::vulkan
