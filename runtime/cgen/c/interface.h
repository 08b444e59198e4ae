typedef enum PREFIX_code {
  PREFIX_ok,
  PREFIX_refused,      /* The arguments fail a precondition of every variant. */
  PREFIX_unfit,        /* No object is for this device. */
  PREFIX_wrong_device, /* The handle was loaded for another. */
  PREFIX_driver_error  /* driver_code says which. */
} PREFIX_code;

typedef struct PREFIX_status {
  PREFIX_code code;
  int driver_code;
  const char *message; /* Never null, and never to be freed. */
} PREFIX_status;

typedef struct PREFIX_dim3 {
  uint32_t x, y, z;
} PREFIX_dim3;

typedef struct PREFIX_tilec_loaded *PREFIX_handle;
