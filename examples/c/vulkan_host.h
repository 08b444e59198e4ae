/* The least Vulkan that a compute program needs. Nothing here is particular to tilec. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

typedef struct Gpu {
  VkInstance instance;
  VkPhysicalDevice physical;
  VkDevice device;
  VkQueue queue;
  VkCommandPool pool;
  VkCommandBuffer commands;
} Gpu;

/* Memory that both the host and the device see. */
typedef struct Memory {
  VkBuffer buffer;
  VkDeviceMemory memory;
  void *mapped;
  VkDeviceAddress address;
} Memory;

#define DECLARE(Type, name, TAG)                                                                   \
  Type name;                                                                                       \
  memset(&name, 0, sizeof name);                                                                   \
  name.sType = VK_STRUCTURE_TYPE_##TAG

static inline void need(int holds, const char *what) {
  if (!holds) {
    fprintf(stderr, "Vulkan cannot %s\n", what);
    exit(EXIT_FAILURE);
  }
}

/* Adds an extension, and the structure of its features, if the device has it. */
static inline void extend(const Gpu *gpu, VkDeviceCreateInfo *device, const char **names,
                          const char *name, VkBaseOutStructure *features) {
  static VkExtensionProperties all[1024];
  VkPhysicalDeviceFeatures2 *head = (VkPhysicalDeviceFeatures2 *)device->pNext;
  uint32_t count = sizeof all / sizeof all[0];
  vkEnumerateDeviceExtensionProperties(gpu->physical, NULL, &count, all);
  while (count--)
    if (!strcmp(all[count].extensionName, name)) {
      names[device->enabledExtensionCount++] = name;
      features->pNext = (VkBaseOutStructure *)head->pNext, head->pNext = features;
    }
}

/* Takes the first device, with every feature that it has. */
static inline void makeDevice(Gpu *gpu, uint32_t family) {
  const float priority = 1;
  VkPhysicalDeviceProperties properties;
  DECLARE(VkPhysicalDeviceVulkan13Features, v13, PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
  DECLARE(VkPhysicalDeviceVulkan12Features, v12, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  DECLARE(VkPhysicalDeviceVulkan11Features, v11, PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
  DECLARE(VkPhysicalDeviceFeatures2, features, PHYSICAL_DEVICE_FEATURES_2);
  DECLARE(VkDeviceQueueCreateInfo, queue, DEVICE_QUEUE_CREATE_INFO);
  DECLARE(VkDeviceCreateInfo, device, DEVICE_CREATE_INFO);
  DECLARE(VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR, layouts,
          PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR);
  /* VkPhysicalDeviceCooperativeMatrixFeaturesKHR, which Debian 12's headers lack. */
  struct {
    VkBaseOutStructure base;
    VkBool32 features[2];
  } matrices = {{(VkStructureType)1000506000, NULL}, {0, 0}};
  const char *extensions[2];
  device.pNext = &features, features.pNext = &v11, v11.pNext = &v12;
  vkGetPhysicalDeviceProperties(gpu->physical, &properties);
  v12.pNext = properties.apiVersion >= VK_API_VERSION_1_3 ? &v13 : NULL;
  device.ppEnabledExtensionNames = extensions;
  extend(gpu, &device, extensions, "VK_KHR_workgroup_memory_explicit_layout",
         (VkBaseOutStructure *)&layouts);
  extend(gpu, &device, extensions, "VK_KHR_cooperative_matrix", &matrices.base);
  vkGetPhysicalDeviceFeatures2(gpu->physical, &features);
  queue.queueFamilyIndex = family, queue.queueCount = 1, queue.pQueuePriorities = &priority;
  device.queueCreateInfoCount = 1, device.pQueueCreateInfos = &queue;
  need(!vkCreateDevice(gpu->physical, &device, NULL, &gpu->device), "open the device");
  vkGetDeviceQueue(gpu->device, family, 0, &gpu->queue);
}

static inline void beginCommands(const Gpu *gpu) {
  DECLARE(VkCommandBufferBeginInfo, begin, COMMAND_BUFFER_BEGIN_INFO);
  need(!vkBeginCommandBuffer(gpu->commands, &begin), "record commands");
}

/* Its command buffer is ready to record. */
static inline Gpu openGpu(void) {
  Gpu gpu;
  VkQueueFamilyProperties families[16];
  uint32_t count = 1, family = 0;
  DECLARE(VkApplicationInfo, application, APPLICATION_INFO);
  DECLARE(VkInstanceCreateInfo, instance, INSTANCE_CREATE_INFO);
  DECLARE(VkCommandPoolCreateInfo, pool, COMMAND_POOL_CREATE_INFO);
  DECLARE(VkCommandBufferAllocateInfo, commands, COMMAND_BUFFER_ALLOCATE_INFO);
  application.apiVersion = VK_API_VERSION_1_3, instance.pApplicationInfo = &application;
  need(!vkCreateInstance(&instance, NULL, &gpu.instance), "start");
  need(vkEnumeratePhysicalDevices(gpu.instance, &count, &gpu.physical) >= 0 && count,
       "find a device");
  count = 16;
  vkGetPhysicalDeviceQueueFamilyProperties(gpu.physical, &count, families);
  while (family < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT))
    ++family;
  need(family < count, "find a queue that computes");
  makeDevice(&gpu, family);
  pool.flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, pool.queueFamilyIndex = family;
  need(!vkCreateCommandPool(gpu.device, &pool, NULL, &gpu.pool), "make a command pool");
  commands.commandPool = gpu.pool, commands.commandBufferCount = 1;
  need(!vkAllocateCommandBuffers(gpu.device, &commands, &gpu.commands), "make a command buffer");
  beginCommands(&gpu);
  return gpu;
}

static inline Memory allocate(const Gpu *gpu, size_t bytes) {
  const VkMemoryPropertyFlags wanted =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  Memory made;
  VkMemoryRequirements needs;
  VkPhysicalDeviceMemoryProperties offered;
  uint32_t type = 0;
  DECLARE(VkBufferCreateInfo, buffer, BUFFER_CREATE_INFO);
  DECLARE(VkMemoryAllocateFlagsInfo, flags, MEMORY_ALLOCATE_FLAGS_INFO);
  DECLARE(VkMemoryAllocateInfo, memory, MEMORY_ALLOCATE_INFO);
  DECLARE(VkBufferDeviceAddressInfo, address, BUFFER_DEVICE_ADDRESS_INFO);
  buffer.size = bytes;
  buffer.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  need(!vkCreateBuffer(gpu->device, &buffer, NULL, &made.buffer), "make a buffer");
  vkGetBufferMemoryRequirements(gpu->device, made.buffer, &needs);
  vkGetPhysicalDeviceMemoryProperties(gpu->physical, &offered);
  /* Every device has such a type. */
  while (!(needs.memoryTypeBits >> type & 1) ||
         (offered.memoryTypes[type].propertyFlags & wanted) != wanted)
    ++type;
  flags.flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
  memory.pNext = &flags, memory.allocationSize = needs.size, memory.memoryTypeIndex = type;
  need(!vkAllocateMemory(gpu->device, &memory, NULL, &made.memory) &&
           !vkBindBufferMemory(gpu->device, made.buffer, made.memory, 0) &&
           !vkMapMemory(gpu->device, made.memory, 0, VK_WHOLE_SIZE, 0, &made.mapped),
       "allocate memory");
  address.buffer = made.buffer;
  made.address = vkGetBufferDeviceAddress(gpu->device, &address);
  return made;
}

/* Runs what has been recorded, waits for it, and begins to record again. */
static inline void submit(const Gpu *gpu) {
  DECLARE(VkMemoryBarrier, toHost, MEMORY_BARRIER);
  DECLARE(VkSubmitInfo, batch, SUBMIT_INFO);
  toHost.srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT, toHost.dstAccessMask = VK_ACCESS_HOST_READ_BIT;
  vkCmdPipelineBarrier(gpu->commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                       VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &toHost, 0, NULL, 0, NULL);
  batch.commandBufferCount = 1, batch.pCommandBuffers = &gpu->commands;
  need(!vkEndCommandBuffer(gpu->commands) &&
           !vkQueueSubmit(gpu->queue, 1, &batch, VK_NULL_HANDLE) && !vkQueueWaitIdle(gpu->queue),
       "run the commands");
  beginCommands(gpu);
}

static inline void release(const Gpu *gpu, Memory memory) {
  vkDestroyBuffer(gpu->device, memory.buffer, NULL);
  vkFreeMemory(gpu->device, memory.memory, NULL);
}

static inline void closeGpu(const Gpu *gpu) {
  vkDestroyCommandPool(gpu->device, gpu->pool, NULL);
  vkDestroyDevice(gpu->device, NULL);
  vkDestroyInstance(gpu->instance, NULL);
}
