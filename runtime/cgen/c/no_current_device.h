/* Vulkan and OpenCL have no current device. OpenCL itself refuses a queue of another device, and
 * Vulkan cannot say whose a command buffer is. */
static inline PREFIX_status PREFIX_tilec_enter(const PREFIX_tilec_device *device,
                                               PREFIX_tilec_when when, int *visit) {
  (void)device, (void)when, (void)visit;
  return PREFIX_tilec_done();
}

static inline PREFIX_status PREFIX_tilec_leave(int visit, PREFIX_status status) {
  (void)visit;
  return status;
}
