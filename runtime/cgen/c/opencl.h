typedef struct PREFIX_tilec_device {
  cl_context context;
  cl_device_id id;
  int64_t processors, shared_bytes, most_blocks[3];
} PREFIX_tilec_device;
typedef cl_program PREFIX_tilec_module;
typedef cl_kernel PREFIX_tilec_function;

static inline PREFIX_status PREFIX_tilec_open(PREFIX_tilec_device *device, cl_context context,
                                              cl_device_id id) {
  cl_ulong bytes = 0;
  cl_uint units = 0;
  cl_int result = clGetDeviceInfo(id, CL_DEVICE_LOCAL_MEM_SIZE, sizeof bytes, &bytes, NULL);
  result = result ? result
                  : clGetDeviceInfo(id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
  device->processors = units;
  device->context = context;
  device->id = id;
  device->shared_bytes = (int64_t)bytes;
  device->most_blocks[0] = device->most_blocks[1] = device->most_blocks[2] = UINT32_MAX;
  return PREFIX_tilec_check(result, "cannot query the OpenCL device");
}

static inline void PREFIX_tilec_close(PREFIX_tilec_device *device) { (void)device; }

static inline int PREFIX_tilec_mentions(const PREFIX_tilec_device *device, cl_device_info list,
                                        const char *word) {
  size_t size = 0;
  char *text =
      clGetDeviceInfo(device->id, list, 0, NULL, &size) ? NULL : (char *)calloc(size + 1, 1);
  int found = text && !clGetDeviceInfo(device->id, list, size, text, NULL) && strstr(text, word);
  free(text);
  return found;
}

static inline int PREFIX_tilec_allows(const PREFIX_tilec_device *device, PREFIX_dim3 block) {
  size_t most = 0;
  clGetDeviceInfo(device->id, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof most, &most, NULL);
  return block.x * block.y * block.z <= most;
}

static inline int PREFIX_tilec_fits(const PREFIX_tilec_device *device,
                                    const PREFIX_tilec_object *object) {
  const char *const *extension;
  /* PoCL compiles halves without saying so. A device that cannot will refuse to build the object.
   */
  for (extension = object->features; *extension; ++extension)
    if (strcmp(*extension, "cl_khr_fp16") != 0 &&
        !PREFIX_tilec_mentions(device, CL_DEVICE_EXTENSIONS, *extension))
      return 0;
  return PREFIX_tilec_mentions(device, CL_DEVICE_IL_VERSION, "SPIR-V");
}

static inline PREFIX_status PREFIX_tilec_load_module(const PREFIX_tilec_device *device,
                                                     const PREFIX_tilec_object *object,
                                                     PREFIX_tilec_module *module) {
  cl_device_fp_config floats = 0;
  cl_int result = CL_SUCCESS;
  *module = clCreateProgramWithIL(device->context, object->words, object->bytes, &result);
  clGetDeviceInfo(device->id, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats, NULL);
  if (!result)
    result = clBuildProgram(*module, 1, &device->id,
                            floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
                                ? "-cl-fp32-correctly-rounded-divide-sqrt"
                                : "",
                            NULL, NULL);
  return PREFIX_tilec_check(result, "OpenCL cannot build an object");
}

static inline void PREFIX_tilec_free_module(const PREFIX_tilec_device *device,
                                            PREFIX_tilec_module module) {
  (void)device;
  clReleaseProgram(module);
}

static inline PREFIX_status PREFIX_tilec_load_function(const PREFIX_tilec_device *device,
                                                       PREFIX_tilec_module module,
                                                       const PREFIX_tilec_variant *variant,
                                                       PREFIX_tilec_function *function) {
  cl_int result = CL_SUCCESS;
  (void)device;
  *function = clCreateKernel(module, variant->symbol, &result);
  return PREFIX_tilec_check(result, "OpenCL cannot load a kernel");
}

static inline void PREFIX_tilec_free_function(const PREFIX_tilec_device *device,
                                              PREFIX_tilec_function *function) {
  (void)device;
  if (*function)
    clReleaseKernel(*function);
}

static inline PREFIX_status PREFIX_tilec_enqueue(const PREFIX_tilec_device *device,
                                                 const PREFIX_tilec_function *function,
                                                 const PREFIX_tilec_variant *variant,
                                                 PREFIX_stream stream,
                                                 PREFIX_tilec_launch *launch) {
  const size_t block[3] = {launch->block.x, launch->block.y, launch->block.z};
  const size_t threads[3] = {block[0] * (size_t)launch->grid[0], block[1] * (size_t)launch->grid[1],
                             block[2] * (size_t)launch->grid[2]};
  cl_int result = CL_SUCCESS;
  cl_uint i;
  (void)device;
  for (i = 0; !result && i < variant->parameter_count; ++i)
    result = clSetKernelArg(*function, i, variant->parameters[i].size,
                            launch->parameters + variant->parameters[i].offset);
  if (!result)
    result = clEnqueueNDRangeKernel(stream, *function, 3, NULL, threads, block, 0, NULL, NULL);
  return PREFIX_tilec_check(result, "OpenCL cannot launch the kernel");
}
