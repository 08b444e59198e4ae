// The Vulkan loader, an instance, and the calls that a launch needs.
#pragma once

#define VK_NO_PROTOTYPES
#include <string_view>
#include <vector>
#include <vulkan/vulkan_core.h>

namespace tilec::runtime::vulkan {

#define TILEC_VULKAN_CALLS(X)                                                                      \
  X(vkDestroyInstance)                                                                             \
  X(vkEnumeratePhysicalDevices)                                                                    \
  X(vkEnumerateDeviceExtensionProperties)                                                          \
  X(vkGetPhysicalDeviceProperties)                                                                 \
  X(vkGetPhysicalDeviceProperties2)                                                                \
  X(vkGetPhysicalDeviceFeatures2)                                                                  \
  X(vkGetPhysicalDeviceMemoryProperties)                                                           \
  X(vkGetPhysicalDeviceQueueFamilyProperties)                                                      \
  X(vkCreateDevice)                                                                                \
  X(vkDestroyDevice)                                                                               \
  X(vkGetDeviceQueue)                                                                              \
  X(vkQueueSubmit)                                                                                 \
  X(vkQueueWaitIdle)                                                                               \
  X(vkCreateBuffer)                                                                                \
  X(vkDestroyBuffer)                                                                               \
  X(vkGetBufferMemoryRequirements)                                                                 \
  X(vkGetBufferDeviceAddress)                                                                      \
  X(vkAllocateMemory)                                                                              \
  X(vkFreeMemory)                                                                                  \
  X(vkBindBufferMemory)                                                                            \
  X(vkMapMemory)                                                                                   \
  X(vkCreateShaderModule)                                                                          \
  X(vkDestroyShaderModule)                                                                         \
  X(vkCreatePipelineLayout)                                                                        \
  X(vkDestroyPipelineLayout)                                                                       \
  X(vkCreateComputePipelines)                                                                      \
  X(vkDestroyPipeline)                                                                             \
  X(vkCreateQueryPool)                                                                             \
  X(vkDestroyQueryPool)                                                                            \
  X(vkGetQueryPoolResults)                                                                         \
  X(vkCreateCommandPool)                                                                           \
  X(vkDestroyCommandPool)                                                                          \
  X(vkResetCommandPool)                                                                            \
  X(vkAllocateCommandBuffers)                                                                      \
  X(vkBeginCommandBuffer)                                                                          \
  X(vkEndCommandBuffer)                                                                            \
  X(vkCmdBindPipeline)                                                                             \
  X(vkCmdCopyBuffer)                                                                               \
  X(vkCmdDispatch)                                                                                 \
  X(vkCmdPipelineBarrier)                                                                          \
  X(vkCmdPushConstants)                                                                            \
  X(vkCmdResetQueryPool)                                                                           \
  X(vkCmdWriteTimestamp)

struct Instance {
  Instance();
  Instance(const Instance &) = delete;
  Instance &operator=(const Instance &) = delete;
  ~Instance();

  VkInstance handle = VK_NULL_HANDLE;
  /// vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR, or null.
  PFN_vkVoidFunction listMatrices = nullptr;

#define TILEC_DECLARE(name) PFN_##name name = nullptr;
  TILEC_VULKAN_CALLS(TILEC_DECLARE)
#undef TILEC_DECLARE
};

/// Throws an Error that begins "cannot `action`", unless `result` is a success.
void check(VkResult result, std::string_view action);

/// Asks `query` for a list's length, and then for the list. One that fails gives none.
template <typename Item, typename Query, typename... Leading>
std::vector<Item> enumerate(Query query, Leading... leading) {
  uint32_t count = 0;
  query(leading..., &count, nullptr);
  std::vector<Item> items(count);
  query(leading..., &count, items.data());
  items.resize(count);
  return items;
}

} // namespace tilec::runtime::vulkan
