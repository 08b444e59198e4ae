// One entry point of a SPIR-V module, ready to dispatch.
#pragma once

#include "runtime/devices/vulkan/Context.h"
#include "runtime/launch/Device.h"

namespace tilec::runtime::vulkan {

class Pipeline {
public:
  Pipeline(Context &context, std::string_view object, const Kernel &kernel, unsigned subgroupSize);

  void dispatch(VkCommandBuffer commands, const Launch &launch) const;

private:
  const Instance &vk;
  uint32_t pushBytes;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkPipeline pipeline = VK_NULL_HANDLE;
};

} // namespace tilec::runtime::vulkan
