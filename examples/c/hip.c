/* On HIP, a handle is for the device that was current when it was loaded. */
#include "example.h"
#include "kernels.h"

int main(void) {
  static float host[COUNT];
  void *x;
  kernels_handle kernels;
  fill(host);

  TRY(kernels_load(&kernels));
  CALL(hipMalloc(&x, BYTES));
  CALL(hipMemcpy(x, host, BYTES, hipMemcpyHostToDevice));
  TRY(kernels_scale(kernels, NULL, kernels_f32_1d_dense(x, COUNT), 2.5F));
  CALL(hipMemcpy(host, x, BYTES, hipMemcpyDeviceToHost));
  check("HIP", host, 2.5F);

  TRY(kernels_unload(kernels));
  CALL(hipFree(x));
  return 0;
}
