#include "runtime/Device.h"

#include "runtime/Fail.h"
#include "runtime/cuda/CudaDevice.h"
#include "runtime/vulkan/VulkanDevice.h"

namespace tilec::runtime {

std::unique_ptr<Device> openDevice(const Requirements &requirements) {
  if (requirements.api == "cuda")
    return cuda::openDevice(requirements);
  if (requirements.api == "vulkan")
    return vulkan::openDevice(requirements);
  fail("a \"{}\" object cannot be launched yet: tilec-run launches through CUDA and Vulkan. "
       "Compile with -t vulkan1.2 to run this kernel on other devices",
       requirements.api);
}

} // namespace tilec::runtime
