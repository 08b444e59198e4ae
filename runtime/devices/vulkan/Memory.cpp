#include "runtime/devices/vulkan/Memory.h"

#include "runtime/support/Fail.h"

#include <algorithm>

namespace tilec::runtime::vulkan {
namespace {

constexpr size_t stagingBytes = 16 << 20;

/// Vulkan lists memory types so that the first with the wanted properties is the best.
uint32_t findMemoryType(const Context &context, uint32_t allowed, VkMemoryPropertyFlags wanted) {
  VkPhysicalDeviceMemoryProperties memory{};
  context.vk.vkGetPhysicalDeviceMemoryProperties(context.physical.handle, &memory);
  for (uint32_t type = 0; type < memory.memoryTypeCount; ++type)
    if ((allowed >> type & 1) && (memory.memoryTypes[type].propertyFlags & wanted) == wanted)
      return type;
  fail("{} has no memory with the properties {:#x}", context.physical.properties.deviceName,
       wanted);
}

VkDeviceSize largestAllocation(const Context &context) {
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceProperties2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &v11};
  context.vk.vkGetPhysicalDeviceProperties2(context.physical.handle, &head);
  return v11.maxMemoryAllocationSize;
}

} // namespace

Memory::Memory(Context &context) : context(context) {
  Buffer buffer = createBuffer(stagingBytes, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                                 VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  void *data = nullptr;
  check(vk.vkMapMemory(context.device, buffer.memory, 0, VK_WHOLE_SIZE, 0, &data), "map memory");
  staging = {buffer.handle, 0};
  stagingData = static_cast<char *>(data);
}

Memory::Buffer Memory::createBuffer(size_t bytes, VkMemoryPropertyFlags properties) {
  std::string action = fmt::format("allocate {} bytes", bytes);
  if (VkDeviceSize largest = largestAllocation(context); bytes > largest)
    fail("cannot {}: {} allows {} in one buffer", action, context.physical.properties.deviceName,
         largest);
  VkBuffer buffer = context.create(
      vk.vkCreateBuffer, vk.vkDestroyBuffer,
      {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
       .size = bytes,
       .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT},
      action);
  VkMemoryRequirements needs{};
  vk.vkGetBufferMemoryRequirements(context.device, buffer, &needs);
  VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                  .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkDeviceMemory memory =
      context.create(vk.vkAllocateMemory, vk.vkFreeMemory,
                     {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                      .pNext = &flags,
                      .allocationSize = needs.size,
                      .memoryTypeIndex = findMemoryType(context, needs.memoryTypeBits, properties)},
                     action);
  check(vk.vkBindBufferMemory(context.device, buffer, memory, 0), action);
  return {buffer, memory};
}

DeviceAddress Memory::allocate(size_t bytes) {
  // A buffer's address may be less aligned than Device promises.
  constexpr DeviceAddress alignment = Device::allocationAlignment;
  VkBuffer buffer = createBuffer(bytes + alignment, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT).handle;
  VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                 .buffer = buffer};
  DeviceAddress address = vk.vkGetBufferDeviceAddress(context.device, &info);
  buffers[address] = buffer;
  return (address + alignment - 1) / alignment * alignment;
}

Memory::Place Memory::locate(DeviceAddress address) const {
  auto [start, buffer] = *std::prev(buffers.upper_bound(address));
  return {buffer, address - start};
}

void Memory::copy(Place from, Place to, size_t bytes) {
  VkBufferCopy region{from.byteOffset, to.byteOffset, bytes};
  context.submit("copy a buffer", [&](VkCommandBuffer commands) {
    vk.vkCmdCopyBuffer(commands, from.buffer, to.buffer, 1, &region);
  });
}

void Memory::write(DeviceAddress address, std::string_view bytes) {
  for (size_t done = 0; done < bytes.size(); done += stagingBytes) {
    size_t count = bytes.copy(stagingData, stagingBytes, done);
    copy(staging, locate(address + done), count);
  }
}

void Memory::read(DeviceAddress address, std::span<char> bytes) {
  for (size_t done = 0; done < bytes.size(); done += stagingBytes) {
    size_t count = std::min(stagingBytes, bytes.size() - done);
    copy(locate(address + done), staging, count);
    std::copy_n(stagingData, count, &bytes[done]);
  }
}

} // namespace tilec::runtime::vulkan
