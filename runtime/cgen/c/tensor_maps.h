/* Dimensions are listed outermost first, as in the metadata. Strides count elements. */
typedef struct PREFIX_tilec_tensor {
  int64_t address;
  unsigned rank, element_bytes, swizzle_bytes, rounds_to_tf32;
  uint64_t sizes[5], strides[5];
  cuuint32_t box[5];
} PREFIX_tilec_tensor;

static inline PREFIX_status PREFIX_tilec_encode(const PREFIX_tilec_device *device,
                                                PREFIX_tilec_tensor *tensor,
                                                PREFIX_tilec_launch *launch, unsigned offset) {
  const cuuint32_t steps[5] = {1, 1, 1, 1, 1};
  const unsigned bytes = tensor->element_bytes, swizzle = tensor->swizzle_bytes;
  /* C99 cannot ask for the alignment. */
  unsigned char room[2 * sizeof(CUtensorMap)];
  CUtensorMap *map = (CUtensorMap *)(void *)(room + (0 - (uintptr_t)room) % sizeof(CUtensorMap));
  const int is_empty =
      PREFIX_tilec_make_map_legal(tensor->rank, bytes, tensor->sizes, tensor->strides);
  cuuint64_t sizes[5], strides[5];
  cuuint32_t box[5];
  CUresult result;
  unsigned i;
  /* The driver lists dimensions innermost first, and leaves out the innermost stride. */
  for (i = 0; i < tensor->rank; ++i) {
    const unsigned dimension = tensor->rank - 1 - i;
    sizes[i] = tensor->sizes[dimension];
    strides[i] = tensor->strides[dimension];
    box[i] = tensor->box[dimension];
  }
  result = cuTensorMapEncodeTiled(
      map,
      tensor->rounds_to_tf32 ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32
      : bytes == 1           ? CU_TENSOR_MAP_DATA_TYPE_UINT8
      : bytes == 2           ? CU_TENSOR_MAP_DATA_TYPE_UINT16
      : bytes == 4           ? CU_TENSOR_MAP_DATA_TYPE_UINT32
                             : CU_TENSOR_MAP_DATA_TYPE_UINT64,
      tensor->rank,
      (void *)(uintptr_t)(is_empty ? device->spare + offset : (CUdeviceptr)tensor->address), sizes,
      strides + 1, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
      swizzle == 128  ? CU_TENSOR_MAP_SWIZZLE_128B
      : swizzle == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
      : swizzle == 32 ? CU_TENSOR_MAP_SWIZZLE_32B
                      : CU_TENSOR_MAP_SWIZZLE_NONE,
      CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  memcpy(launch->parameters + offset, map, sizeof *map);
  return PREFIX_tilec_check(result, "the driver cannot encode a tensor map");
}
