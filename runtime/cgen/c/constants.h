typedef struct PREFIX_tilec_block {
  const char *const *lines;
  size_t bytes;
} PREFIX_tilec_block;

static const PREFIX_tilec_block *PREFIX_tilec_block_at(int number);

/* Objects that have the same constants share one block of them. */
typedef struct PREFIX_tilec_constants {
  PREFIX_tilec_memory blocks[PREFIX_tilec_block_count];
} PREFIX_tilec_constants;

/* Each digit has six bits. Four make three bytes, so `bytes` has room for two more. */
static inline void PREFIX_tilec_decode(const PREFIX_tilec_block *block, unsigned char *bytes) {
  const char *const *line;
  const char *digit;
  unsigned char values[256] = {0};
  unsigned i;
  for (i = 0; i < 64; ++i)
    values[(unsigned char)PREFIX_tilec_digits[i]] = (unsigned char)i;
  for (line = block->lines; *line; ++line)
    for (digit = *line; *digit; digit += 4) {
      uint32_t bits = 0;
      for (i = 0; i < 4; ++i)
        bits |= (uint32_t)values[(unsigned char)digit[i]] << 6 * i;
      for (i = 0; i < 3; ++i)
        *bytes++ = (unsigned char)(bits >> 8 * i);
    }
}

static inline PREFIX_status PREFIX_tilec_load_constants(const PREFIX_tilec_device *device,
                                                        const PREFIX_tilec_module *modules,
                                                        PREFIX_tilec_constants *constants) {
  PREFIX_status status = PREFIX_tilec_done();
  unsigned i;
  for (i = 0; i < PREFIX_tilec_object_count && !status.code; ++i) {
    const int number = PREFIX_tilec_block_of[i];
    unsigned char *bytes;
    if (!modules[i] || number < 0 || constants->blocks[number].pointer)
      continue;
    bytes = (unsigned char *)malloc(PREFIX_tilec_block_at(number)->bytes + 2);
    status = PREFIX_tilec_check(!bytes, "the host is out of memory");
    if (bytes) {
      PREFIX_tilec_decode(PREFIX_tilec_block_at(number), bytes);
      status = PREFIX_tilec_upload(device, bytes, PREFIX_tilec_block_at(number)->bytes,
                                   &constants->blocks[number]);
    }
    free(bytes);
  }
  return status;
}

static inline void PREFIX_tilec_free_constants(const PREFIX_tilec_device *device,
                                               PREFIX_tilec_constants *constants) {
  unsigned i;
  for (i = 0; i < PREFIX_tilec_block_count; ++i)
    PREFIX_tilec_release(device, &constants->blocks[i]);
}
