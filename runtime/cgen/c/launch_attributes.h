static inline CUresult PREFIX_tilec_call_driver(CUfunction function, CUstream stream,
                                                const PREFIX_tilec_launch *launch, void **places,
                                                int is_early) {
  CUlaunchAttribute attributes[2];
  CUlaunchConfig config;
  memset(attributes, 0, sizeof attributes);
  memset(&config, 0, sizeof config);
  config.gridDimX = (unsigned)launch->grid[0];
  config.gridDimY = (unsigned)launch->grid[1];
  config.gridDimZ = (unsigned)launch->grid[2];
  config.blockDimX = launch->block.x;
  config.blockDimY = launch->block.y;
  config.blockDimZ = launch->block.z;
  config.sharedMemBytes = (unsigned)launch->shared_bytes;
  config.hStream = stream;
  config.attrs = attributes;
  if (launch->cluster) {
    CUlaunchAttribute *cluster = &attributes[config.numAttrs++];
    cluster->id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    cluster->value.clusterDim.x = (unsigned)launch->cluster;
    cluster->value.clusterDim.y = cluster->value.clusterDim.z = 1;
  }
  if (is_early) {
    CUlaunchAttribute *early = &attributes[config.numAttrs++];
    early->id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    early->value.programmaticStreamSerializationAllowed = 1;
  }
  return cuLaunchKernelEx(&config, function, places, NULL);
}
