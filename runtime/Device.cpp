#include "runtime/Device.h"

#include "runtime/Fail.h"
#include "runtime/cuda/CudaDevice.h"
#include "runtime/hip/HipDevice.h"
#include "runtime/opencl/OpenClDevice.h"
#include "runtime/vulkan/VulkanDevice.h"

namespace tilec::runtime {

std::unique_ptr<Device> openDevice(const Requirements &requirements) {
  if (requirements.api == "cuda")
    return cuda::openDevice(requirements);
  if (requirements.api == "vulkan")
    return vulkan::openDevice(requirements);
  if (requirements.api == "hip")
    return hip::openDevice(requirements);
  if (requirements.api == "opencl")
    return opencl::openDevice(requirements);
  fail("this object is for the API '{}', which this tilec-run does not know: launch it with the "
       "version that compiled it",
       requirements.api);
}

} // namespace tilec::runtime
