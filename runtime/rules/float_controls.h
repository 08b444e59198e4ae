/* Vulkan's float controls. */

static inline int PREFIX_tilec_has_float_control(const VkPhysicalDeviceVulkan12Properties *floats,
                                                 const char *name) {
  return (!strcmp(name, "shaderSignedZeroInfNanPreserveFloat16") &&
          floats->shaderSignedZeroInfNanPreserveFloat16) ||
         (!strcmp(name, "shaderSignedZeroInfNanPreserveFloat32") &&
          floats->shaderSignedZeroInfNanPreserveFloat32) ||
         (!strcmp(name, "shaderSignedZeroInfNanPreserveFloat64") &&
          floats->shaderSignedZeroInfNanPreserveFloat64) ||
         (!strcmp(name, "shaderRoundingModeRTEFloat16") && floats->shaderRoundingModeRTEFloat16) ||
         (!strcmp(name, "shaderRoundingModeRTEFloat32") && floats->shaderRoundingModeRTEFloat32) ||
         (!strcmp(name, "shaderRoundingModeRTEFloat64") && floats->shaderRoundingModeRTEFloat64);
}

/* The widths whose subnormals the device can keep, as a set of the bits 16, 32 and 64. Some devices
 * have one setting for several widths. */
static inline uint32_t
PREFIX_tilec_subnormal_widths(const VkPhysicalDeviceVulkan12Properties *floats) {
  const VkShaderFloatControlsIndependence independence = floats->denormBehaviorIndependence;
  const uint32_t tied = independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL ? 0
                        : independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY
                            ? 16 | 64
                            : 16 | 32 | 64;
  uint32_t widths = floats->shaderDenormPreserveFloat16 ? 16 : 0;
  widths |= floats->shaderDenormPreserveFloat32 ? 32 : 0;
  widths |= floats->shaderDenormPreserveFloat64 ? 64 : 0;
  return (widths & tied) == tied ? widths : widths & ~tied;
}

static inline size_t PREFIX_tilec_append(uint32_t *to, size_t at, const uint32_t *words,
                                         size_t count) {
  if (to)
    memcpy(to + at, words, count * sizeof *words);
  return at + count;
}

/* Copies a module to `to`, unless that is null, and gives the copy's length in words. A kernel has
 * the mode SignedZeroInfNanPreserve for each width that it computes in. The copy has DenormPreserve
 * beside it, where the device allows that. */
static inline size_t PREFIX_tilec_keep_subnormals(const VkPhysicalDeviceVulkan12Properties *floats,
                                                  const uint32_t *words, size_t count,
                                                  uint32_t *to) {
  /* An instruction starts with its length above its opcode. */
  const uint32_t op_capability = 2 << 16 | 17, op_execution_mode = 4 << 16 | 16;
  const uint32_t denorm_capability = 4464, signed_zero_capability = 4466;
  const uint32_t denorm_mode = 4459, signed_zero_mode = 4461;
  const uint32_t widths = PREFIX_tilec_subnormal_widths(floats);
  const size_t header = 5;
  size_t at = 0, end = 0;
  while (at < count) {
    const uint32_t *next = words + at;
    size_t length = at ? next[0] >> 16 : header;
    if (!length || length > count - at)
      break;
    if (next[0] == op_capability && next[1] == signed_zero_capability && widths) {
      const uint32_t added[] = {op_capability, denorm_capability};
      end = PREFIX_tilec_append(to, end, added, length);
    } else if (next[0] == op_execution_mode && next[2] == signed_zero_mode && (next[3] & widths)) {
      const uint32_t added[] = {op_execution_mode, next[1], denorm_mode, next[3]};
      end = PREFIX_tilec_append(to, end, added, length);
    }
    end = PREFIX_tilec_append(to, end, next, length);
    at += length;
  }
  return PREFIX_tilec_append(to, end, words + at, count - at);
}
