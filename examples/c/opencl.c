/* On OpenCL, each thread that launches loads a handle of its own. */
#include "example.h"
#include "kernels.h"

int main(void) {
  static float host[COUNT];
  cl_platform_id platform;
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
  cl_mem x;
  kernels_handle kernels;
  fill(host);
  CALL(clGetPlatformIDs(1, &platform, NULL));
  CALL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  CALL(!(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL)));
  CALL(!(queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL)));
  CALL(!(x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, host, NULL)));

  TRY(kernels_load(&kernels, context, device));
  TRY(kernels_scale(kernels, queue, kernels_f32_1d_dense(x, COUNT), 2.5F));
  CALL(clEnqueueReadBuffer(queue, x, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
  check("OpenCL", host, 2.5F);

  TRY(kernels_unload(kernels));
  clReleaseMemObject(x);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return 0;
}
