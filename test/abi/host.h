/* One face for the APIs that the launcher's tests run on. Define ON_vulkan, ON_opencl or ON_cuda.
 */
#include "example.h"
#include "kernels.h"

#include <string.h>

static kernels_handle handle;
static kernels_stream stream;

#if defined(ON_vulkan)
#include "vulkan_host.h"

static Gpu gpu;
static Memory memories[256];
static unsigned memoryCount;

static inline kernels_status load(void) {
  gpu = openGpu();
  stream = gpu.commands;
  return kernels_load(&handle, gpu.physical, gpu.device);
}

static inline kernels_pointer upload(const void *data, size_t bytes) {
  memories[memoryCount] = allocate(&gpu, bytes);
  memcpy(memories[memoryCount].mapped, data, bytes);
  return memories[memoryCount++].address;
}

static inline kernels_buffer parameterBuffer(size_t bytes) {
  Memory memory = allocate(&gpu, bytes);
  kernels_buffer buffer = {memory.mapped, memory.address};
  return buffer;
}

static inline void download(void *data, kernels_pointer from, size_t bytes) {
  const Memory *memory = memories;
  submit(&gpu);
  while (memory->address != from)
    ++memory;
  memcpy(data, memory->mapped, bytes);
}

#elif defined(ON_opencl)
static cl_context context;

static inline kernels_status load(void) {
  cl_platform_id platform;
  cl_device_id device;
  CALL(clGetPlatformIDs(1, &platform, NULL));
  CALL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  stream = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  return kernels_load(&handle, context, device);
}

static inline kernels_pointer upload(const void *data, size_t bytes) {
  return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, (void *)data, NULL);
}

static inline void download(void *data, kernels_pointer from, size_t bytes) {
  CALL(clEnqueueReadBuffer(stream, from, CL_TRUE, 0, bytes, data, 0, NULL, NULL));
}

#elif defined(ON_cuda)
static inline kernels_status load(void) {
  CUcontext context;
  CALL(cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context));
  return kernels_load(&handle);
}

static inline kernels_pointer upload(const void *data, size_t bytes) {
  CUdeviceptr made;
  CALL(cuMemAlloc(&made, bytes) || cuMemcpyHtoD(made, data, bytes));
  return made;
}

static inline void download(void *data, kernels_pointer from, size_t bytes) {
  CALL(cuMemcpyDtoH(data, from, bytes));
}
#endif
