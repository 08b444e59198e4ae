// A logical device, its one queue, and the objects made on it.
#pragma once

#include "runtime/devices/vulkan/PhysicalDevice.h"

#include <functional>

namespace tilec::runtime::vulkan {

class Context {
public:
  explicit Context(const Requirements &requirements);
  Context(const Context &) = delete;
  Context &operator=(const Context &) = delete;
  ~Context();

  /// Makes an object that lasts as long as the context.
  template <typename Info, typename Handle>
  Handle create(VkResult (*make)(VkDevice, const Info *, const VkAllocationCallbacks *, Handle *),
                void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks *), const Info &info,
                std::string_view action) {
    Handle handle = VK_NULL_HANDLE;
    check(make(device, &info, nullptr, &handle), action);
    return own(handle, destroy);
  }

  template <typename Handle>
  Handle own(Handle handle, void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks *)) {
    cleanups.emplace_back([=, this] { destroy(device, handle, nullptr); });
    return handle;
  }

  /// Runs the commands that `record` writes. The host and later commands then see their writes.
  void submit(std::string_view action, const std::function<void(VkCommandBuffer)> &record);

  const Instance vk;
  const PhysicalDevice physical;
  VkDevice device = VK_NULL_HANDLE;

private:
  VkQueue queue = VK_NULL_HANDLE;
  VkCommandPool pool = VK_NULL_HANDLE;
  VkCommandBuffer commands = VK_NULL_HANDLE;
  std::vector<std::function<void()>> cleanups;
};

} // namespace tilec::runtime::vulkan
