typedef VkShaderModule PREFIX_tilec_module;

/* A pipeline serves one size of block. */
typedef struct PREFIX_tilec_function {
  VkPipelineLayout layout;
  unsigned count;
  PREFIX_dim3 blocks[16];
  VkPipeline pipelines[16];
} PREFIX_tilec_function;

static inline PREFIX_status PREFIX_tilec_open(PREFIX_tilec_device *device,
                                              VkPhysicalDevice physical, VkDevice logical) {
  VkPhysicalDeviceProperties2 more;
  int axis;
  device->physical = physical;
  device->logical = logical;
  vkGetPhysicalDeviceProperties(physical, &device->properties);
  more.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, more.pNext = &device->floats;
  device->floats.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES;
  if (device->properties.apiVersion >= VK_API_VERSION_1_2)
    vkGetPhysicalDeviceProperties2(physical, &more);
  device->processors = PREFIX_tilec_count_processors(physical, vkEnumerateDeviceExtensionProperties,
                                                     vkGetPhysicalDeviceProperties2);
  device->shared_bytes = device->properties.limits.maxComputeSharedMemorySize;
  for (axis = 0; axis < 3; ++axis)
    device->most_blocks[axis] = device->properties.limits.maxComputeWorkGroupCount[axis];
  return PREFIX_tilec_done();
}

static inline void PREFIX_tilec_close(PREFIX_tilec_device *device) { (void)device; }

static inline PREFIX_status PREFIX_tilec_load_module(const PREFIX_tilec_device *device,
                                                     const PREFIX_tilec_object *object,
                                                     PREFIX_tilec_module *module) {
  const size_t count = object->bytes / sizeof(uint32_t);
  const size_t bytes =
      PREFIX_tilec_keep_subnormals(&device->floats, object->words, count, NULL) * sizeof(uint32_t);
  uint32_t *const words = (uint32_t *)malloc(bytes);
  const VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0,
                                         bytes, words};
  VkResult result = VK_ERROR_OUT_OF_HOST_MEMORY;
  if (words) {
    PREFIX_tilec_keep_subnormals(&device->floats, object->words, count, words);
    result = vkCreateShaderModule(device->logical, &info, NULL, module);
  }
  free(words);
  return PREFIX_tilec_check(result, "Vulkan cannot load an object");
}

static inline void PREFIX_tilec_free_module(const PREFIX_tilec_device *device,
                                            PREFIX_tilec_module module) {
  vkDestroyShaderModule(device->logical, module, NULL);
}

static inline VkPipeline PREFIX_tilec_pipeline(const PREFIX_tilec_function *function,
                                               PREFIX_dim3 block) {
  unsigned i;
  for (i = 0; i < function->count; ++i)
    if (!memcmp(&function->blocks[i], &block, sizeof block))
      return function->pipelines[i];
  return VK_NULL_HANDLE;
}

static inline PREFIX_status PREFIX_tilec_prepare(const PREFIX_tilec_device *device,
                                                 PREFIX_tilec_module module,
                                                 const PREFIX_tilec_variant *variant,
                                                 PREFIX_tilec_function *function,
                                                 PREFIX_dim3 block) {
  const VkSpecializationMapEntry axes[3] = {{0, 0, 4}, {1, 4, 4}, {2, 8, 4}};
  const VkSpecializationInfo extents = {3, axes, sizeof block, &block};
  const VkPipelineShaderStageCreateInfo stage = {
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
      NULL,
      0,
      VK_SHADER_STAGE_COMPUTE_BIT,
      module,
      variant->symbol,
      &extents};
  VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                      NULL,
                                      0,
                                      stage,
                                      function->layout,
                                      VK_NULL_HANDLE,
                                      0};
  PREFIX_tilec_vulkan_words size;
  VkResult result;
  if (PREFIX_tilec_pipeline(function, block))
    return PREFIX_tilec_done();
  if (!block.x || !block.y || !block.z || !PREFIX_tilec_allows(device, block))
    return PREFIX_tilec_say(PREFIX_refused, "the device does not allow this block");
  if (function->count == sizeof function->blocks / sizeof block)
    return PREFIX_tilec_say(PREFIX_refused,
                            "a kernel can be prepared for at most 16 sizes of block");
  PREFIX_tilec_fix_subgroups(&info.stage, &size, variant->subgroup_size, block.x, block.y, block.z);
  result = vkCreateComputePipelines(device->logical, VK_NULL_HANDLE, 1, &info, NULL,
                                    &function->pipelines[function->count]);
  if (!result)
    function->blocks[function->count++] = block;
  return PREFIX_tilec_check(result, "Vulkan cannot compile a kernel");
}

static inline uint32_t PREFIX_tilec_pushed_bytes(const PREFIX_tilec_variant *variant) {
  return variant->uses_buffer ? 8 : (variant->parameter_bytes + 3) / 4 * 4;
}

static inline PREFIX_status PREFIX_tilec_load_function(const PREFIX_tilec_device *device,
                                                       PREFIX_tilec_module module,
                                                       const PREFIX_tilec_variant *variant,
                                                       PREFIX_tilec_function *function) {
  const VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                     PREFIX_tilec_pushed_bytes(variant)};
  const VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                           NULL,
                                           0,
                                           0,
                                           NULL,
                                           range.size ? 1U : 0U,
                                           &range};
  PREFIX_status status =
      PREFIX_tilec_check(vkCreatePipelineLayout(device->logical, &info, NULL, &function->layout),
                         "Vulkan cannot lay out the parameters");
  return status.code || !variant->block.x
             ? status
             : PREFIX_tilec_prepare(device, module, variant, function, variant->block);
}

static inline void PREFIX_tilec_free_function(const PREFIX_tilec_device *device,
                                              PREFIX_tilec_function *function) {
  while (function->count)
    vkDestroyPipeline(device->logical, function->pipelines[--function->count], NULL);
  if (function->layout)
    vkDestroyPipelineLayout(device->logical, function->layout, NULL);
}

static inline PREFIX_status PREFIX_tilec_enqueue(const PREFIX_tilec_device *device,
                                                 const PREFIX_tilec_function *function,
                                                 const PREFIX_tilec_variant *variant,
                                                 PREFIX_stream stream,
                                                 PREFIX_tilec_launch *launch) {
  VkPipeline pipeline = PREFIX_tilec_pipeline(function, launch->block);
  (void)device;
  if (!pipeline)
    return PREFIX_tilec_say(PREFIX_refused, "the kernel has not been prepared for this block");
  vkCmdBindPipeline(stream, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  if (variant->parameter_bytes)
    vkCmdPushConstants(stream, function->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                       PREFIX_tilec_pushed_bytes(variant), launch->parameters);
  vkCmdDispatch(stream, (uint32_t)launch->grid[0], (uint32_t)launch->grid[1],
                (uint32_t)launch->grid[2]);
  return PREFIX_tilec_done();
}
