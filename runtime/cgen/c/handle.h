struct PREFIX_tilec_loaded {
  PREFIX_tilec_device device;
  /* Zeros for those that are not for this device. */
  PREFIX_tilec_module modules[PREFIX_tilec_object_count];
  PREFIX_tilec_function functions[PREFIX_tilec_variant_count];
  int is_loaded[PREFIX_tilec_variant_count];
  PREFIX_tilec_constants constants;
};

LINKAGE PREFIX_status PREFIX_unload(PREFIX_handle handle) {
  PREFIX_status status;
  unsigned i;
  int visit = 0;
  if (!handle)
    return PREFIX_tilec_done();
  status = PREFIX_tilec_enter(&handle->device, PREFIX_tilec_always, &visit);
  for (i = 0; i < PREFIX_tilec_variant_count; ++i)
    PREFIX_tilec_free_function(&handle->device, &handle->functions[i]);
  for (i = 0; i < PREFIX_tilec_object_count; ++i)
    if (handle->modules[i])
      PREFIX_tilec_free_module(&handle->device, handle->modules[i]);
  PREFIX_tilec_free_constants(&handle->device, &handle->constants);
  status = PREFIX_tilec_leave(visit, status);
  PREFIX_tilec_close(&handle->device);
  free(handle);
  return status;
}

static inline PREFIX_status PREFIX_tilec_load_variants(PREFIX_handle handle) {
  PREFIX_status status = PREFIX_tilec_say(PREFIX_unfit, PREFIX_tilec_none_fits);
  int fits[PREFIX_tilec_object_count];
  unsigned i;
  for (i = 0; i < PREFIX_tilec_object_count; ++i)
    fits[i] = PREFIX_tilec_fits(&handle->device, &PREFIX_tilec_objects[i]);
  for (i = 0; i < PREFIX_tilec_variant_count; ++i) {
    const PREFIX_tilec_variant *variant = &PREFIX_tilec_variants[i];
    const PREFIX_tilec_object *object = &PREFIX_tilec_objects[variant->object];
    PREFIX_tilec_module *module = &handle->modules[variant->object];
    if (!fits[variant->object] || variant->shared_bytes > handle->device.shared_bytes ||
        !PREFIX_tilec_allows(&handle->device, variant->block))
      continue;
    status =
        *module ? PREFIX_tilec_done() : PREFIX_tilec_load_module(&handle->device, object, module);
    if (!status.code)
      status = PREFIX_tilec_load_function(&handle->device, *module, variant, &handle->functions[i]);
    if (status.code)
      return status;
    handle->is_loaded[i] = 1;
  }
  return status.code
             ? status
             : PREFIX_tilec_load_constants(&handle->device, handle->modules, &handle->constants);
}

LINKAGE PREFIX_status PREFIX_load(PREFIX_handle *handle LOAD_PARAMETERS) {
  PREFIX_handle made = (PREFIX_handle)calloc(1, sizeof *made);
  PREFIX_status status = PREFIX_tilec_check(!made, "the host is out of memory");
  int visit = 0;
  if (!status.code)
    status = PREFIX_tilec_open(&made->device LOAD_ARGUMENTS);
  if (!status.code)
    status = PREFIX_tilec_enter(&made->device, PREFIX_tilec_always, &visit);
  if (!status.code)
    status = PREFIX_tilec_leave(visit, PREFIX_tilec_load_variants(made));
  if (status.code)
    PREFIX_unload(made);
  *handle = status.code ? NULL : made;
  return status;
}

static inline PREFIX_status PREFIX_tilec_start(PREFIX_handle handle, PREFIX_stream stream,
                                               unsigned variant, PREFIX_tilec_launch *launch) {
  int axis;
  if (PREFIX_tilec_is_empty(launch->grid))
    return PREFIX_tilec_done();
  for (axis = 0; axis < 3; ++axis)
    if (launch->grid[axis] > handle->device.most_blocks[axis])
      return PREFIX_tilec_say(PREFIX_refused, "the grid is larger than the device allows");
  return PREFIX_tilec_enqueue(&handle->device, &handle->functions[variant],
                              &PREFIX_tilec_variants[variant], stream, launch);
}

static inline PREFIX_status PREFIX_tilec_check_handle(PREFIX_handle handle) {
  return handle ? PREFIX_tilec_done() : PREFIX_tilec_say(PREFIX_wrong_device, "the handle is null");
}
