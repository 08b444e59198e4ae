/* On Vulkan, a launch records into a command buffer, which the program then submits. */
#include "example.h"
#include "kernels.h"
#include "vulkan_host.h"

int main(void) {
  Gpu gpu = openGpu();
  Memory x = allocate(&gpu, BYTES);
  kernels_handle kernels;
  fill((float *)x.mapped);

  TRY(kernels_load(&kernels, gpu.physical, gpu.device));
  TRY(kernels_scale(kernels, gpu.commands, kernels_f32_1d_dense(x.address, COUNT), 2.5F));
  submit(&gpu);
  check("Vulkan", (float *)x.mapped, 2.5F);

  TRY(kernels_unload(kernels));
  release(&gpu, x);
  closeGpu(&gpu);
  return 0;
}
