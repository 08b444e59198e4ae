/* What a Vulkan profile asks of a device. The headers may be older than its extensions, so their
 * structures and numbers are spelled out. */

typedef struct PREFIX_tilec_vulkan_words {
  VkStructureType sType;
  void *pNext;
  uint32_t words[9];
} PREFIX_tilec_vulkan_words;

enum {
  PREFIX_tilec_subgroup_sizes = 1000225000, /* The least, the most, a limit, and the stages. */
  PREFIX_tilec_required_subgroup_size = 1000225001,
  PREFIX_tilec_explicit_layout = 1000336000, /* At all; of scalars; of 8 bits; and of 16. */
  PREFIX_tilec_matrix_features = 1000506000,
  /* M, N and K; the types of A, B, C and the result; whether it saturates; and its scope. */
  PREFIX_tilec_matrix_shape = 1000506001,
  PREFIX_tilec_full_subgroups = 2 /* A flag of a pipeline's stage. */
};

typedef VkResult(VKAPI_PTR *PREFIX_tilec_list_matrices)(VkPhysicalDevice, uint32_t *,
                                                        PREFIX_tilec_vulkan_words *);

static inline PREFIX_tilec_vulkan_words PREFIX_tilec_structure(int type, void *next) {
  PREFIX_tilec_vulkan_words made;
  memset(&made, 0, sizeof made);
  made.sType = (VkStructureType)type, made.pNext = next;
  return made;
}

static inline int PREFIX_tilec_has_extension(VkPhysicalDevice device,
                                             PFN_vkEnumerateDeviceExtensionProperties list,
                                             const char *name) {
  VkExtensionProperties *all = NULL;
  uint32_t count = 0;
  int has = 0;
  if (list(device, NULL, &count, NULL) == VK_SUCCESS && count)
    all = (VkExtensionProperties *)calloc(count, sizeof *all);
  if (all && list(device, NULL, &count, all) == VK_SUCCESS)
    while (count && !has)
      has = !strcmp(all[--count].extensionName, name);
  free(all);
  return has;
}

/* For a device of Vulkan 1.3: whether its subgroups can have this size, and can vote and shuffle.
 */
static inline int PREFIX_tilec_has_subgroups(VkPhysicalDevice device,
                                             PFN_vkGetPhysicalDeviceProperties2 query,
                                             uint32_t size) {
  const uint32_t needed = VK_SUBGROUP_FEATURE_VOTE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
  PREFIX_tilec_vulkan_words sizes = PREFIX_tilec_structure(PREFIX_tilec_subgroup_sizes, NULL);
  VkPhysicalDeviceSubgroupProperties subgroups;
  VkPhysicalDeviceProperties2 head;
  subgroups.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, subgroups.pNext = &sizes;
  head.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, head.pNext = &subgroups;
  query(device, &head);
  return (subgroups.supportedOperations & needed) == needed && sizes.words[0] <= size &&
         size <= sizes.words[1] && (sizes.words[3] & VK_SHADER_STAGE_COMPUTE_BIT);
}

/* Vulkan's number for a type. */
static inline uint32_t PREFIX_tilec_component(const char *type) {
  return !strcmp(type, "f16") ? 0 : !strcmp(type, "f32") ? 1 : !strcmp(type, "i8") ? 3 : 5;
}

static inline int PREFIX_tilec_has_matrices(VkPhysicalDevice device,
                                            PREFIX_tilec_list_matrices list, uint32_t m, uint32_t n,
                                            uint32_t k, const char *operand_type,
                                            const char *sum_type) {
  const uint32_t operand = PREFIX_tilec_component(operand_type), subgroup = 3;
  const uint32_t sum = PREFIX_tilec_component(sum_type);
  const uint32_t wanted[9] = {m, n, k, operand, operand, sum, sum, VK_FALSE, subgroup};
  PREFIX_tilec_vulkan_words *all = NULL;
  uint32_t count = 0, i;
  int has = 0;
  if (list && list(device, &count, NULL) == VK_SUCCESS && count)
    all = (PREFIX_tilec_vulkan_words *)calloc(count, sizeof *all);
  for (i = 0; all && i < count; ++i)
    all[i] = PREFIX_tilec_structure(PREFIX_tilec_matrix_shape, NULL);
  if (all && list(device, &count, all) == VK_SUCCESS)
    while (count && !has)
      has = !memcmp(all[--count].words, wanted, sizeof wanted);
  free(all);
  return has;
}

/* Fixes the size of a stage's subgroups, if its block is made of whole ones. Only thread kernels
 * have other blocks, and they use no subgroups. `room` must last as long as `stage`. */
static inline void PREFIX_tilec_fix_subgroups(VkPipelineShaderStageCreateInfo *stage,
                                              PREFIX_tilec_vulkan_words *room, uint32_t size,
                                              uint32_t x, uint32_t y, uint32_t z) {
  const uint32_t most_subgroups = 32;
  if (!size || x % size || x / size > most_subgroups || y != 1 || z != 1)
    return;
  *room = PREFIX_tilec_structure(PREFIX_tilec_required_subgroup_size, NULL);
  room->words[0] = size;
  stage->pNext = room, stage->flags = PREFIX_tilec_full_subgroups;
}
