#include "runtime/devices/vulkan/Context.h"

#include "runtime/devices/vulkan/Features.h"

namespace tilec::runtime::vulkan {

Context::Context(const Requirements &requirements)
    : physical(choosePhysicalDevice(vk, requirements)) {
  Features features(physical.properties.apiVersion, requirements.extensions);
  std::vector<const char *> extensions;
  for (const std::string &name : requirements.extensions)
    extensions.push_back(name.c_str());
  features["bufferDeviceAddress"] = VK_TRUE;
  for (const std::string &name : requirements.features)
    features[name] = VK_TRUE;
  float priority = 1;
  VkDeviceQueueCreateInfo queueInfo{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                    .queueFamilyIndex = physical.queueFamily,
                                    .queueCount = 1,
                                    .pQueuePriorities = &priority};
  VkDeviceCreateInfo deviceInfo{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = features.head(),
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queueInfo,
                                .enabledExtensionCount = uint32_t(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data()};
  check(vk.vkCreateDevice(physical.handle, &deviceInfo, nullptr, &device), "open the device");
  vk.vkGetDeviceQueue(device, physical.queueFamily, 0, &queue);

  pool = create(vk.vkCreateCommandPool, vk.vkDestroyCommandPool,
                {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                 .queueFamilyIndex = physical.queueFamily},
                "create a command pool");
  VkCommandBufferAllocateInfo commandsInfo{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = pool,
                                           .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                           .commandBufferCount = 1};
  check(vk.vkAllocateCommandBuffers(device, &commandsInfo, &commands), "create a command buffer");
}

Context::~Context() {
  for (; !cleanups.empty(); cleanups.pop_back())
    cleanups.back()();
  vk.vkDestroyDevice(device, nullptr);
}

void Context::submit(std::string_view action, const std::function<void(VkCommandBuffer)> &record) {
  check(vk.vkResetCommandPool(device, pool, 0), action);
  VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                 .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(vk.vkBeginCommandBuffer(commands, &begin), action);
  record(commands);
  VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                          .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                          .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT |
                                           VK_ACCESS_HOST_READ_BIT};
  vk.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                          VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                          &barrier, 0, nullptr, 0, nullptr);
  check(vk.vkEndCommandBuffer(commands), action);
  VkSubmitInfo submission{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &commands};
  check(vk.vkQueueSubmit(queue, 1, &submission, VK_NULL_HANDLE), action);
  check(vk.vkQueueWaitIdle(queue), action);
}

} // namespace tilec::runtime::vulkan
