/* The host's time for a launch through the C launcher, and for a bare cuLaunchKernel of the same
 * function with its parameters ready. docs/performance.md has the commands. */
#define _POSIX_C_SOURCE 199309L
#include "examples/c/example.h"
#include "kernels.h"

#include <time.h>

/* A batch is short enough never to fill the driver's queue. */
enum { ROUNDS = 201, BATCH = 200, SIZE = 128 };

static kernels_handle kernels;
static kernels_f16_2d matrices[3];
static kernels_tilec_launch ready;
static void *places[kernels_tilec_most_parameters];

static void throughLauncher(void) {
  TRY(kernels_matmul(kernels, NULL, matrices[0], matrices[1], matrices[2]));
}

static void bare(void) {
  CALL(cuLaunchKernel(kernels->functions[0], (unsigned)ready.grid[0], (unsigned)ready.grid[1],
                      (unsigned)ready.grid[2], ready.block.x, ready.block.y, ready.block.z,
                      (unsigned)ready.shared_bytes, NULL, places, NULL));
}

static double microsecondsOf(void (*launch)(void)) {
  struct timespec from, to;
  int i;
  CALL(cuCtxSynchronize());
  clock_gettime(CLOCK_MONOTONIC, &from);
  for (i = 0; i < BATCH; ++i)
    launch();
  clock_gettime(CLOCK_MONOTONIC, &to);
  return (1e6 * (double)(to.tv_sec - from.tv_sec) + 1e-3 * (double)(to.tv_nsec - from.tv_nsec)) /
         BATCH;
}

static int compare(const void *x, const void *y) {
  return (*(const double *)x > *(const double *)y) - (*(const double *)x < *(const double *)y);
}

static double median(double *times) {
  qsort(times, ROUNDS, sizeof *times, compare);
  return times[ROUNDS / 2];
}

int main(void) {
  const unsigned short one = 0x3C00, size = 0x5800; /* As f16. */
  static unsigned short product[SIZE * SIZE];
  double ours[ROUNDS], theirs[ROUNDS];
  CUcontext context;
  unsigned i;
  CALL(cuInit(0));
  CALL(cuDevicePrimaryCtxRetain(&context, 0));
  CALL(cuCtxSetCurrent(context));
  TRY(kernels_load(&kernels));
  for (i = 0; i < 3; ++i) {
    CUdeviceptr data;
    CALL(cuMemAlloc(&data, sizeof product));
    CALL(cuMemsetD16(data, one, SIZE * SIZE));
    matrices[i] = kernels_f16_2d_dense(data, SIZE, SIZE);
  }
  throughLauncher();
  CALL(cuMemcpyDtoH(product, matrices[2].data, sizeof product));
  for (i = 0; i < SIZE * SIZE; ++i)
    if (product[i] != size)
      stop("matmul", "an element is wrong");

  /* The bare launch borrows its parameters from the launcher's insides. */
  TRY(kernels_tilec_plan_0(kernels, &ready, matrices[0], matrices[1], matrices[2]));
  for (i = 0; i < kernels_tilec_variants[0].parameter_count; ++i)
    places[i] = ready.parameters + kernels_tilec_variants[0].parameters[i].offset;
  for (i = 0; i < ROUNDS; ++i) {
    ours[i] = microsecondsOf(throughLauncher);
    theirs[i] = microsecondsOf(bare);
  }
  printf("launcher %.2f us, bare %.2f us\n", median(ours), median(theirs));
  return 0;
}
