/* The SMs or compute units of a Vulkan device. Only NVIDIA's and AMD's extensions tell that, and
 * any other device counts as one processor. */
static inline unsigned PREFIX_tilec_count_processors(VkPhysicalDevice device,
                                                     PFN_vkEnumerateDeviceExtensionProperties list,
                                                     PFN_vkGetPhysicalDeviceProperties2 query) {
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia;
  VkPhysicalDeviceShaderCoreProperties2AMD amd;
  VkPhysicalDeviceProperties2 head;
  nvidia.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV;
  amd.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD;
  head.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2;
  head.pNext = nvidia.pNext = amd.pNext = NULL;
  nvidia.shaderSMCount = amd.activeComputeUnitCount = 1;
  if (PREFIX_tilec_has_extension(device, list, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME))
    head.pNext = &nvidia;
  else if (PREFIX_tilec_has_extension(device, list, VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME))
    head.pNext = &amd;
  query(device, &head);
  return head.pNext == &amd ? amd.activeComputeUnitCount : nvidia.shaderSMCount;
}
