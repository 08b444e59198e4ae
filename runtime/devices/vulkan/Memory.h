// Device-local memory, known by its address and reached through a staging buffer.
#pragma once

#include "runtime/devices/vulkan/Context.h"
#include "runtime/launch/Device.h"

namespace tilec::runtime::vulkan {

class Memory {
public:
  explicit Memory(Context &context);

  DeviceAddress allocate(size_t bytes);
  void write(DeviceAddress address, std::string_view bytes);
  void read(DeviceAddress address, std::span<char> bytes);

private:
  struct Buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
  };

  struct Place {
    VkBuffer buffer;
    VkDeviceSize byteOffset;
  };

  Buffer createBuffer(size_t bytes, VkMemoryPropertyFlags properties);
  Place locate(DeviceAddress address) const;
  void copy(Place from, Place to, size_t bytes);

  Context &context;
  const Instance &vk = context.vk;
  std::map<DeviceAddress, VkBuffer> buffers;
  Place staging{};
  char *stagingData = nullptr;
};

} // namespace tilec::runtime::vulkan
