typedef struct PREFIX_tilec_device {
  VkPhysicalDevice physical;
  VkDevice logical;
  VkPhysicalDeviceProperties properties;
  VkPhysicalDeviceVulkan12Properties floats; /* Zeros on an older device. */
  int64_t processors, shared_bytes, most_blocks[3];
} PREFIX_tilec_device;

static inline int PREFIX_tilec_offers(const PREFIX_tilec_device *device, const char *name) {
  VkPhysicalDeviceFeatures2 core;
  VkPhysicalDeviceVulkan11Features v11;
  VkPhysicalDeviceVulkan12Features v12;
  PREFIX_tilec_vulkan_words layouts = PREFIX_tilec_structure(PREFIX_tilec_explicit_layout, NULL);
  core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, core.pNext = &v11;
  v11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, v11.pNext = &v12;
  v12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, v12.pNext = NULL;
  if (strstr(name, "ExplicitLayout"))
    v12.pNext = &layouts;
  vkGetPhysicalDeviceFeatures2(device->physical, &core);
  /* The first four come with the version or the extension that the object asks for. */
  return !strcmp(name, "maintenance4") || !strcmp(name, "subgroupSizeControl") ||
         !strcmp(name, "computeFullSubgroups") || !strcmp(name, "cooperativeMatrix") ||
         (!strcmp(name, "workgroupMemoryExplicitLayout") && layouts.words[0]) ||
         (!strcmp(name, "workgroupMemoryExplicitLayout8BitAccess") && layouts.words[2]) ||
         (!strcmp(name, "workgroupMemoryExplicitLayout16BitAccess") && layouts.words[3]) ||
         (!strcmp(name, "vulkanMemoryModel") && v12.vulkanMemoryModel) ||
         (!strcmp(name, "vulkanMemoryModelDeviceScope") && v12.vulkanMemoryModelDeviceScope) ||
         (!strcmp(name, "shaderFloat64") && core.features.shaderFloat64) ||
         (!strcmp(name, "shaderInt16") && core.features.shaderInt16) ||
         (!strcmp(name, "shaderInt64") && core.features.shaderInt64) ||
         (!strcmp(name, "storageBuffer16BitAccess") && v11.storageBuffer16BitAccess) ||
         (!strcmp(name, "bufferDeviceAddress") && v12.bufferDeviceAddress) ||
         (!strcmp(name, "shaderBufferInt64Atomics") && v12.shaderBufferInt64Atomics) ||
         (!strcmp(name, "shaderFloat16") && v12.shaderFloat16) ||
         (!strcmp(name, "shaderInt8") && v12.shaderInt8) ||
         (!strcmp(name, "storageBuffer8BitAccess") && v12.storageBuffer8BitAccess);
}

static inline int PREFIX_tilec_allows(const PREFIX_tilec_device *device, PREFIX_dim3 block) {
  const VkPhysicalDeviceLimits *limits = &device->properties.limits;
  return block.x <= limits->maxComputeWorkGroupSize[0] &&
         block.y <= limits->maxComputeWorkGroupSize[1] &&
         block.z <= limits->maxComputeWorkGroupSize[2] &&
         (uint64_t)block.x * block.y * block.z <= limits->maxComputeWorkGroupInvocations;
}

/* Only an instance gives the function that lists matrices, and the caller passes none. So this
 * makes one, and asks its devices of the same model. */
static inline int PREFIX_tilec_multiplies(const PREFIX_tilec_device *device,
                                          const PREFIX_tilec_matrices *wanted) {
  const VkApplicationInfo application = {
      VK_STRUCTURE_TYPE_APPLICATION_INFO, NULL, NULL, 0, NULL, 0, VK_API_VERSION_1_2};
  const VkInstanceCreateInfo info = {
      VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, NULL, 0, &application, 0, NULL, 0, NULL};
  VkInstance instance;
  VkPhysicalDevice all[64];
  VkPhysicalDeviceProperties own;
  PREFIX_tilec_list_matrices list;
  uint32_t count = sizeof all / sizeof(VkPhysicalDevice), i;
  if (!wanted->m || vkCreateInstance(&info, NULL, &instance))
    return !wanted->m;
  list = (PREFIX_tilec_list_matrices)vkGetInstanceProcAddr(
      instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
  if (vkEnumeratePhysicalDevices(instance, &count, all) < 0)
    count = 0;
  for (i = 0; i < count; ++i) {
    vkGetPhysicalDeviceProperties(all[i], &own);
    while (wanted->m && own.deviceID == device->properties.deviceID &&
           !memcmp(own.pipelineCacheUUID, device->properties.pipelineCacheUUID, VK_UUID_SIZE) &&
           PREFIX_tilec_has_matrices(all[i], list, wanted->m, wanted->n, wanted->k,
                                     wanted->operand_type, wanted->sum_type))
      ++wanted;
  }
  vkDestroyInstance(instance, NULL);
  return !wanted->m;
}

static inline int PREFIX_tilec_has_profile(const PREFIX_tilec_device *device,
                                           const PREFIX_tilec_object *object) {
  const char *const *extension;
  if ((object->vendor_id && object->vendor_id != device->properties.vendorID) ||
      !PREFIX_tilec_has_subgroups(device->physical, vkGetPhysicalDeviceProperties2,
                                  object->subgroup_size))
    return 0;
  for (extension = object->extensions; *extension; ++extension)
    if (!PREFIX_tilec_has_extension(device->physical, vkEnumerateDeviceExtensionProperties,
                                    *extension))
      return 0;
  return PREFIX_tilec_multiplies(device, object->matrices);
}

static inline int PREFIX_tilec_fits(const PREFIX_tilec_device *device,
                                    const PREFIX_tilec_object *object) {
  const uint32_t version = device->properties.apiVersion;
  const char *const *feature, *const *control;
  if (!PREFIX_tilec_is_new_enough(object, (int)VK_VERSION_MAJOR(version),
                                  (int)VK_VERSION_MINOR(version)))
    return 0;
  if (object->subgroup_size && !PREFIX_tilec_has_profile(device, object))
    return 0;
  for (feature = object->features; *feature; ++feature)
    if (!PREFIX_tilec_offers(device, *feature))
      return 0;
  for (control = object->float_controls; *control; ++control)
    if (!PREFIX_tilec_has_float_control(&device->floats, *control))
      return 0;
  return 1;
}
