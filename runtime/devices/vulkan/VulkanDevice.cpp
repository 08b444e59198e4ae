#include "runtime/devices/vulkan/VulkanDevice.h"

#include "runtime/devices/vulkan/Memory.h"
#include "runtime/devices/vulkan/Pipeline.h"
#include "runtime/support/Fail.h"
#include "runtime/support/FaultTrap.h"

namespace tilec::runtime::vulkan {
namespace {

class VulkanDevice final : public Device {
public:
  explicit VulkanDevice(const Requirements &requirements) : context(requirements) {}

  std::string name() const override { return context.physical.properties.deviceName; }
  unsigned processorCount() const override { return countProcessors(vk, context.physical); }

  DeviceLimits limits() const override {
    const VkPhysicalDeviceLimits &limits = context.physical.properties.limits;
    return {.grid = std::to_array(limits.maxComputeWorkGroupCount),
            .block = std::to_array(limits.maxComputeWorkGroupSize),
            .blockThreads = limits.maxComputeWorkGroupInvocations,
            .sharedBytes = limits.maxComputeSharedMemorySize,
            .parameterBytes = limits.maxPushConstantsSize};
  }

  DeviceAddress allocate(size_t bytes) override { return memory.allocate(bytes); }
  void write(DeviceAddress address, std::string_view bytes) override {
    memory.write(address, bytes);
  }
  void read(DeviceAddress address, std::span<char> bytes) override { memory.read(address, bytes); }

  TensorMap::Encoded encode(const TensorMap &) override { fail("Vulkan has no tensor maps"); }

  std::unique_ptr<Function> load(const Object &object, const Kernel &entry) override {
    return std::make_unique<Entry>(*this, object, entry);
  }

private:
  class Entry final : public Function {
  public:
    Entry(VulkanDevice &device, const Object &object, const Kernel &entry)
        : device(device),
          pipeline(device.context, object.bytes, entry, object.metadata.requirements.subgroupSize),
          buffer(entry.parameterBufferBytes ? device.allocate(entry.parameterBufferBytes) : 0) {}

    void enqueue(const Launch &launch, Stream) override {
      Launch pushed = stage(launch);
      device.run([&](VkCommandBuffer commands) { pipeline.dispatch(commands, pushed); });
    }

    double time(const Launch &launch) override { return device.time(pipeline, stage(launch)); }

  private:
    /// Parameters that are too many for the push constants go in a buffer, and its address there.
    Launch stage(Launch launch) {
      if (buffer) {
        device.write(buffer, launch.parameters);
        launch.parameters.assign(reinterpret_cast<const char *>(&buffer), sizeof buffer);
      }
      return launch;
    }

    VulkanDevice &device;
    Pipeline pipeline;
    DeviceAddress buffer;
  };

  double time(const Pipeline &pipeline, const Launch &launch) {
    if (context.physical.timestampBits == 0)
      fail("{} has no clock to time kernels with", name());
    std::array<uint64_t, 2> ticks{};
    if (!timestamps)
      timestamps = context.create(vk.vkCreateQueryPool, vk.vkDestroyQueryPool,
                                  {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                   .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                   .queryCount = ticks.size()},
                                  "create timestamps");
    run([&](VkCommandBuffer commands) {
      vk.vkCmdResetQueryPool(commands, timestamps, 0, ticks.size());
      vk.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, timestamps, 0);
      pipeline.dispatch(commands, launch);
      vk.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps, 1);
    });
    check(vk.vkGetQueryPoolResults(context.device, timestamps, 0, ticks.size(), sizeof ticks,
                                   ticks.data(), sizeof(uint64_t),
                                   VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "read the device's clock");
    uint64_t elapsed =
        (ticks[1] - ticks[0]) & ~uint64_t{0} >> (64 - context.physical.timestampBits);
    return static_cast<double>(elapsed) * context.physical.properties.limits.timestampPeriod / 1e9;
  }

  void run(const std::function<void(VkCommandBuffer)> &record) {
    FaultTrap trap;
    context.submit("run the kernel", record);
  }

  Context context;
  const Instance &vk = context.vk;
  Memory memory{context};
  VkQueryPool timestamps = VK_NULL_HANDLE;
};

} // namespace

std::unique_ptr<Device> openDevice(const Requirements &requirements) {
  return std::make_unique<VulkanDevice>(requirements);
}

} // namespace tilec::runtime::vulkan
