/* For objects that need no launch attributes, which CUDA has only since 11.8. */
static inline CUresult PREFIX_tilec_call_driver(CUfunction function, CUstream stream,
                                                const PREFIX_tilec_launch *launch, void **places,
                                                int is_early) {
  (void)is_early;
  return cuLaunchKernel(function, (unsigned)launch->grid[0], (unsigned)launch->grid[1],
                        (unsigned)launch->grid[2], launch->block.x, launch->block.y,
                        launch->block.z, (unsigned)launch->shared_bytes, stream, places, NULL);
}
