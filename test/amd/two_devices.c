/* Loads for each of two devices, of which only the second fits, and launches from each. */
#include "kernels.h"

#include <stdio.h>

static kernels_f16_2d matrix(int64_t rows, int64_t columns) {
  void *data = NULL;
  (void)hipMalloc(&data, (size_t)(2 * rows * columns));
  return kernels_f16_2d_dense(data, rows, columns);
}

int main(void) {
  kernels_handle handle = NULL;
  int device;
  for (device = 0; device < 2; ++device) {
    (void)hipSetDevice(device);
    puts(kernels_load(&handle).message);
  }
  for (device = 1; device >= 0; --device) {
    (void)hipSetDevice(device);
    puts(kernels_matmul(handle, NULL, matrix(130, 24), matrix(24, 72), matrix(130, 72)).message);
  }
  return kernels_unload(handle).code;
}
