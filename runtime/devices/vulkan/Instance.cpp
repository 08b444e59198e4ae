#include "runtime/devices/vulkan/Instance.h"

#include "runtime/support/SharedLibrary.h"

namespace tilec::runtime::vulkan {
namespace {

std::string_view explain(VkResult result) {
  switch (result) {
  case VK_ERROR_OUT_OF_HOST_MEMORY:
    return "the host is out of memory";
  case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    return "the device is out of memory";
  case VK_ERROR_DEVICE_LOST:
    return "the device was lost, as happens when a kernel goes out of bounds or runs too long";
  case VK_ERROR_INCOMPATIBLE_DRIVER:
    return "there is no driver; install your GPU's, or mesa-vulkan-drivers to run on the CPU";
  case VK_ERROR_LAYER_NOT_PRESENT:
    return "a layer that the environment asks for is not installed";
  default:
    return "the driver refused";
  }
}

} // namespace

void check(VkResult result, std::string_view action) {
  if (result != VK_SUCCESS)
    fail("cannot {}: {} (VkResult {})", action, explain(result), static_cast<int>(result));
}

Instance::Instance() {
  SharedLibrary loader({"libvulkan.so.1"}, "install the Vulkan loader (Debian: libvulkan1)");
  auto getAddress = loader.find<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr");
  auto bind = [&]<typename FunctionPointer>(FunctionPointer &call, const char *name) {
    call = reinterpret_cast<FunctionPointer>(getAddress ? getAddress(handle, name) : nullptr);
    if (!call)
      fail("the Vulkan loader lacks {}: update it to version 1.2 or later", name);
  };

  PFN_vkCreateInstance createInstance = nullptr;
  bind(createInstance, "vkCreateInstance");
  VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                .pApplicationName = "tilec-run",
                                .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application};
  check(createInstance(&info, nullptr, &handle), "start Vulkan");
#define TILEC_BIND(name) bind(name, #name);
  TILEC_VULKAN_CALLS(TILEC_BIND)
#undef TILEC_BIND
  listMatrices = getAddress(handle, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
}

Instance::~Instance() { vkDestroyInstance(handle, nullptr); }

} // namespace tilec::runtime::vulkan
