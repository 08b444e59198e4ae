typedef struct PREFIX_tilec_device {
  int ordinal, version;
  char chip[256];
  int64_t processors, shared_bytes, most_blocks[3];
} PREFIX_tilec_device;
typedef hipModule_t PREFIX_tilec_module;
typedef hipFunction_t PREFIX_tilec_function;

static inline PREFIX_status PREFIX_tilec_open(PREFIX_tilec_device *device) {
  hipDeviceProp_t properties;
  int axis;
  hipError_t result = hipGetDevice(&device->ordinal);
  result = result ? result : hipGetDeviceProperties(&properties, device->ordinal);
  result = result ? result : hipRuntimeGetVersion(&device->version);
  if (result)
    return PREFIX_tilec_check(result, "there is no AMD GPU here");
  /* The name goes on, as in gfx942:sramecc+:xnack-. */
  memcpy(device->chip, properties.gcnArchName, strcspn(properties.gcnArchName, ":"));
  device->processors = properties.multiProcessorCount;
  device->shared_bytes = (int64_t)properties.sharedMemPerBlock;
  for (axis = 0; axis < 3; ++axis)
    device->most_blocks[axis] = properties.maxGridSize[axis];
  return PREFIX_tilec_done();
}

static inline void PREFIX_tilec_close(PREFIX_tilec_device *device) { (void)device; }

/* The compiler knew the chip, and has made no block that is too large for it. */
static inline int PREFIX_tilec_allows(const PREFIX_tilec_device *device, PREFIX_dim3 block) {
  (void)device, (void)block;
  return 1;
}

static inline int PREFIX_tilec_fits(const PREFIX_tilec_device *device,
                                    const PREFIX_tilec_object *object) {
  return !strcmp(device->chip, object->architecture) &&
         PREFIX_tilec_is_new_enough(object, device->version / 10000000,
                                    device->version / 100000 % 100);
}

static inline PREFIX_status PREFIX_tilec_load_module(const PREFIX_tilec_device *device,
                                                     const PREFIX_tilec_object *object,
                                                     PREFIX_tilec_module *module) {
  (void)device;
  return PREFIX_tilec_check(hipModuleLoadData(module, object->words), "HIP cannot load an object");
}

static inline void PREFIX_tilec_free_module(const PREFIX_tilec_device *device,
                                            PREFIX_tilec_module module) {
  (void)device, (void)hipModuleUnload(module);
}

static inline PREFIX_status PREFIX_tilec_load_function(const PREFIX_tilec_device *device,
                                                       PREFIX_tilec_module module,
                                                       const PREFIX_tilec_variant *variant,
                                                       PREFIX_tilec_function *function) {
  (void)device;
  return PREFIX_tilec_check(hipModuleGetFunction(function, module, variant->symbol),
                            "HIP cannot load a kernel");
}

static inline void PREFIX_tilec_free_function(const PREFIX_tilec_device *device,
                                              PREFIX_tilec_function *function) {
  (void)device, (void)function;
}

/* A thread that has chosen no device has device 0, so that one does not count as elsewhere. `visit`
 * is the ordinal to restore, plus 1. */
static inline PREFIX_status PREFIX_tilec_enter(const PREFIX_tilec_device *device,
                                               PREFIX_tilec_when when, int *visit) {
  int current = 0;
  hipError_t result = hipGetDevice(&current);
  if (!result && current != device->ordinal) {
    if (current && when == PREFIX_tilec_unless_elsewhere)
      return PREFIX_tilec_say(PREFIX_wrong_device,
                              "this thread's GPU is not the one that the handle was loaded for");
    result = hipSetDevice(device->ordinal);
    *visit = result ? 0 : current + 1;
  }
  return PREFIX_tilec_check(result, "cannot use the handle's GPU on this thread");
}

static inline PREFIX_status PREFIX_tilec_leave(int visit, PREFIX_status status) {
  hipError_t result = visit ? hipSetDevice(visit - 1) : hipSuccess;
  return result && !status.code ? PREFIX_tilec_check(result, "cannot restore this thread's GPU")
                                : status;
}

static inline PREFIX_status PREFIX_tilec_enqueue(const PREFIX_tilec_device *device,
                                                 const PREFIX_tilec_function *function,
                                                 const PREFIX_tilec_variant *variant,
                                                 PREFIX_stream stream,
                                                 PREFIX_tilec_launch *launch) {
  size_t bytes = variant->parameter_bytes;
  void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, launch->parameters,
                   HIP_LAUNCH_PARAM_BUFFER_SIZE, &bytes, HIP_LAUNCH_PARAM_END};
  (void)device;
  return PREFIX_tilec_check(
      hipModuleLaunchKernel(*function, (unsigned)launch->grid[0], (unsigned)launch->grid[1],
                            (unsigned)launch->grid[2], launch->block.x, launch->block.y,
                            launch->block.z, (unsigned)launch->shared_bytes, stream, NULL, extra),
      "HIP cannot launch the kernel");
}
