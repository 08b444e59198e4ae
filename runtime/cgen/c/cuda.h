typedef struct PREFIX_tilec_device {
  CUcontext context;
  CUdevice gpu;
  int holds_primary; /* Whether the context is the primary one, retained for this handle. */
  int version, capability;
  int64_t processors, shared_bytes, most_blocks[3];
  CUdeviceptr spare; /* What the map of an empty tensor points to. */
} PREFIX_tilec_device;
typedef CUmodule PREFIX_tilec_module;
typedef CUfunction PREFIX_tilec_function;

static inline int PREFIX_tilec_attribute(CUdevice gpu, CUdevice_attribute which) {
  int value = 0;
  cuDeviceGetAttribute(&value, which, gpu);
  return value;
}

static inline PREFIX_status PREFIX_tilec_enter(const PREFIX_tilec_device *device,
                                               PREFIX_tilec_when when, int *visit) {
  CUcontext current = NULL;
  CUresult result = cuCtxGetCurrent(&current);
  if (!result && current != device->context) {
    if (current && when == PREFIX_tilec_unless_elsewhere)
      return PREFIX_tilec_say(
          PREFIX_wrong_device,
          "this thread's CUDA context is not the one that the handle was loaded in");
    result = cuCtxPushCurrent(device->context);
    *visit = !result;
  }
  return PREFIX_tilec_check(result, "cannot use the handle's CUDA context on this thread");
}

static inline PREFIX_status PREFIX_tilec_leave(int visit, PREFIX_status status) {
  CUcontext left = NULL;
  CUresult result = visit ? cuCtxPopCurrent(&left) : CUDA_SUCCESS;
  return result && !status.code
             ? PREFIX_tilec_check(result, "cannot restore this thread's CUDA context")
             : status;
}

/* A thread with no context gets the first GPU's primary one, as it does from CUDA's runtime. */
static inline PREFIX_status PREFIX_tilec_choose_context(PREFIX_tilec_device *device) {
  CUresult result = cuInit(0);
  result = result ? result : cuCtxGetCurrent(&device->context);
  if (!result && device->context)
    return PREFIX_tilec_check(cuCtxGetDevice(&device->gpu),
                              "cannot use this thread's CUDA context");
  result = result ? result : cuDeviceGet(&device->gpu, 0);
  result = result ? result : cuDevicePrimaryCtxRetain(&device->context, device->gpu);
  device->holds_primary = !result;
  return PREFIX_tilec_check(result, "there is no NVIDIA GPU to use here");
}

static inline PREFIX_status PREFIX_tilec_open(PREFIX_tilec_device *device) {
  PREFIX_status status = PREFIX_tilec_choose_context(device);
  const CUdevice gpu = device->gpu;
  CUresult result;
  int visit = 0;
  if (!status.code)
    status = PREFIX_tilec_enter(device, PREFIX_tilec_always, &visit);
  if (status.code)
    return status;
  cuDriverGetVersion(&device->version);
  device->capability =
      10 * PREFIX_tilec_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
      PREFIX_tilec_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  device->processors = PREFIX_tilec_attribute(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  device->shared_bytes =
      PREFIX_tilec_attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  device->most_blocks[0] = PREFIX_tilec_attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
  device->most_blocks[1] = PREFIX_tilec_attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y);
  device->most_blocks[2] = PREFIX_tilec_attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z);
  result = cuMemAlloc(&device->spare, PREFIX_tilec_most_bytes);
  result = result ? result : cuMemsetD8(device->spare, 0, PREFIX_tilec_most_bytes);
  result = result ? result : cuStreamSynchronize(NULL);
  return PREFIX_tilec_leave(visit, PREFIX_tilec_check(result, "cannot allocate on the GPU"));
}

static inline void PREFIX_tilec_close(PREFIX_tilec_device *device) {
  int visit = 0;
  if (device->spare && !PREFIX_tilec_enter(device, PREFIX_tilec_always, &visit).code)
    PREFIX_tilec_leave(visit, PREFIX_tilec_check(cuMemFree(device->spare), "cannot free memory"));
  if (device->holds_primary)
    cuDevicePrimaryCtxRelease(device->gpu);
}

/* The compiler knew the chip, and has made no block that is too large for it. */
static inline int PREFIX_tilec_allows(const PREFIX_tilec_device *device, PREFIX_dim3 block) {
  (void)device, (void)block;
  return 1;
}

static inline int PREFIX_tilec_fits(const PREFIX_tilec_device *device,
                                    const PREFIX_tilec_object *object) {
  return PREFIX_tilec_is_new_enough(object, device->version / 1000, device->version % 1000 / 10) &&
         PREFIX_tilec_ptx_runs_on(object->architecture, device->capability);
}

static inline PREFIX_status PREFIX_tilec_load_module(const PREFIX_tilec_device *device,
                                                     const PREFIX_tilec_object *object,
                                                     PREFIX_tilec_module *module) {
  /* A driver that is older than the cubin's assembler refuses it, and can still take the PTX. */
  if (object->cubin && PREFIX_tilec_cubin_runs_on(object->architecture, device->capability) &&
      cuModuleLoadData(module, object->cubin) == CUDA_SUCCESS)
    return PREFIX_tilec_done();
  return PREFIX_tilec_check(cuModuleLoadData(module, object->words),
                            "the driver cannot load an object");
}

static inline void PREFIX_tilec_free_module(const PREFIX_tilec_device *device,
                                            PREFIX_tilec_module module) {
  (void)device;
  cuModuleUnload(module);
}

/* Opts into all the shared memory that the function's static memory leaves. */
static inline PREFIX_status PREFIX_tilec_load_function(const PREFIX_tilec_device *device,
                                                       PREFIX_tilec_module module,
                                                       const PREFIX_tilec_variant *variant,
                                                       PREFIX_tilec_function *function) {
  int fixed = 0;
  CUresult result = cuModuleGetFunction(function, module, variant->symbol);
  result =
      result ? result : cuFuncGetAttribute(&fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, *function);
  result = result ? result
                  : cuFuncSetAttribute(*function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                       (int)device->shared_bytes - fixed);
  return PREFIX_tilec_check(result, "the driver cannot load a kernel");
}

static inline void PREFIX_tilec_free_function(const PREFIX_tilec_device *device,
                                              PREFIX_tilec_function *function) {
  (void)device, (void)function;
}

static inline PREFIX_status PREFIX_tilec_enqueue(const PREFIX_tilec_device *device,
                                                 const PREFIX_tilec_function *function,
                                                 const PREFIX_tilec_variant *variant,
                                                 PREFIX_stream stream,
                                                 PREFIX_tilec_launch *launch) {
  void *places[PREFIX_tilec_most_parameters];
  const int is_early = PREFIX_tilec_starts_early(variant->starts_early, device->version);
  unsigned i;
  for (i = 0; i < variant->parameter_count; ++i)
    places[i] = launch->parameters + variant->parameters[i].offset;
  return PREFIX_tilec_check(PREFIX_tilec_call_driver(*function, stream, launch, places, is_early),
                            "the driver cannot launch the kernel");
}
