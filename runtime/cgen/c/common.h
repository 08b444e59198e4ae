typedef struct PREFIX_tilec_matrices {
  uint32_t m, n, k;
  const char *operand_type, *sum_type;
} PREFIX_tilec_matrices;

typedef struct PREFIX_tilec_object {
  const uint32_t *words;
  size_t bytes;
  const uint32_t *cubin; /* Null if it has none. */
  const char *architecture;
  int api_major, api_minor;
  const char *const *features, *const *float_controls,
                                   *const *extensions; /* Each ends with a null. */
  const PREFIX_tilec_matrices *matrices;               /* It ends with zeros. */
  uint32_t vendor_id, subgroup_size;
} PREFIX_tilec_object;

typedef struct PREFIX_tilec_parameter {
  unsigned offset, size;
} PREFIX_tilec_parameter;

/* One entry point of one object. */
typedef struct PREFIX_tilec_variant {
  unsigned object;
  const char *symbol;
  PREFIX_dim3 block; /* Zeros if the caller gives it. */
  unsigned shared_bytes;
  const PREFIX_tilec_parameter *parameters;
  unsigned parameter_count, parameter_bytes;
  int uses_buffer, starts_early;
  uint32_t subgroup_size; /* Its object's. */
} PREFIX_tilec_variant;

typedef struct PREFIX_tilec_launch {
  int64_t grid[3];
  PREFIX_dim3 block;
  int64_t cluster; /* Its blocks, or 0 if the object fixes them. */
  int64_t shared_bytes;
  unsigned char parameters[PREFIX_tilec_most_bytes];
} PREFIX_tilec_launch;

/* Each API's PREFIX_tilec_enter makes a device current on this thread, and PREFIX_tilec_leave
 * undoes that, given its `visit`. A launch refuses a thread that has chosen another device, since
 * its arguments are likely to be there too. */
typedef enum PREFIX_tilec_when {
  PREFIX_tilec_unless_elsewhere,
  PREFIX_tilec_always
} PREFIX_tilec_when;

static inline PREFIX_status PREFIX_tilec_say(PREFIX_code code, const char *message) {
  PREFIX_status status = {code, 0, message};
  return status;
}

static inline PREFIX_status PREFIX_tilec_done(void) { return PREFIX_tilec_say(PREFIX_ok, "done"); }

/* Every API's success is 0. */
static inline PREFIX_status PREFIX_tilec_check(int result, const char *failure) {
  PREFIX_status status = {PREFIX_driver_error, result, failure};
  return result ? status : PREFIX_tilec_done();
}

static inline int PREFIX_tilec_is_new_enough(const PREFIX_tilec_object *object, int major,
                                             int minor) {
  return major > object->api_major || (major == object->api_major && minor >= object->api_minor);
}
