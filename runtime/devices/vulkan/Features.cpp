#include "runtime/devices/vulkan/Features.h"

#include "runtime/support/Fail.h"

#include <algorithm>
#include <map>
#include <utility>

namespace tilec::runtime::vulkan {

Features::Features(uint32_t apiVersion, const std::vector<std::string> &extensions) {
  v12.pNext = apiVersion >= VK_API_VERSION_1_3 ? &v13 : nullptr;
  for (auto [name, own] : {std::pair("VK_KHR_workgroup_memory_explicit_layout", &layouts),
                           std::pair("VK_KHR_cooperative_matrix", &matrices)})
    if (std::ranges::count(extensions, name))
      own->pNext = std::exchange(core.pNext, own);
}

VkBool32 &Features::operator[](std::string_view name) {
  const std::map<std::string_view, VkBool32 *> members = {
      {"shaderFloat64", &core.features.shaderFloat64},
      {"shaderInt16", &core.features.shaderInt16},
      {"shaderInt64", &core.features.shaderInt64},
      {"storageBuffer16BitAccess", &v11.storageBuffer16BitAccess},
      {"storagePushConstant16", &v11.storagePushConstant16},
      {"bufferDeviceAddress", &v12.bufferDeviceAddress},
      {"shaderBufferInt64Atomics", &v12.shaderBufferInt64Atomics},
      {"shaderFloat16", &v12.shaderFloat16},
      {"shaderInt8", &v12.shaderInt8},
      {"storageBuffer8BitAccess", &v12.storageBuffer8BitAccess},
      {"storagePushConstant8", &v12.storagePushConstant8},
      {"vulkanMemoryModel", &v12.vulkanMemoryModel},
      {"vulkanMemoryModelDeviceScope", &v12.vulkanMemoryModelDeviceScope},
      {"maintenance4", &v13.maintenance4},
      {"subgroupSizeControl", &v13.subgroupSizeControl},
      {"computeFullSubgroups", &v13.computeFullSubgroups},
      {"workgroupMemoryExplicitLayout", &layouts.words[0]},
      {"workgroupMemoryExplicitLayout8BitAccess", &layouts.words[2]},
      {"workgroupMemoryExplicitLayout16BitAccess", &layouts.words[3]},
      {"cooperativeMatrix", &matrices.words[0]},
  };
  auto found = members.find(name);
  if (found == members.end())
    fail("the object needs the Vulkan feature '{}', which this tilec-run does not know: compile "
         "and launch with the same version of tilec",
         name);
  return *found->second;
}

} // namespace tilec::runtime::vulkan
