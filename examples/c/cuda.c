/* On CUDA, threads may share a handle, and a graph may capture a launch. */
#include "example.h"
#include "kernels.h"

#include <pthread.h>

static CUcontext context;
static kernels_handle kernels;

typedef struct Work {
  CUstream stream;
  kernels_f32_1d x;
  float host[COUNT];
} Work;

static void begin(Work *work) {
  CUdeviceptr x;
  fill(work->host);
  CALL(cuStreamCreate(&work->stream, CU_STREAM_DEFAULT));
  CALL(cuMemAlloc(&x, BYTES));
  CALL(cuMemcpyHtoD(x, work->host, BYTES));
  work->x = kernels_f32_1d_dense(x, COUNT);
}

static void end(Work *work, const char *what, float factor) {
  CALL(cuStreamSynchronize(work->stream));
  CALL(cuMemcpyDtoH(work->host, work->x.data, BYTES));
  check(what, work->host, factor);
  CALL(cuMemFree(work->x.data));
  CALL(cuStreamDestroy(work->stream));
}

static void *launchMany(void *name) {
  Work work;
  int i;
  CALL(cuCtxSetCurrent(context));
  begin(&work);
  for (i = 0; i < 1001; ++i)
    TRY(kernels_scale(kernels, work.stream, work.x, i % 2 ? 0.5F : 2.0F));
  end(&work, (const char *)name, 2);
  return NULL;
}

static void launchFromGraph(void) {
  Work work;
  CUgraph graph;
  CUgraphExec ready;
  begin(&work);
  CALL(cuStreamBeginCapture(work.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  TRY(kernels_scale(kernels, work.stream, work.x, 3));
  CALL(cuStreamEndCapture(work.stream, &graph));
  CALL(cuGraphInstantiateWithFlags(&ready, graph, 0));
  CALL(cuGraphLaunch(ready, work.stream));
  CALL(cuGraphLaunch(ready, work.stream));
  end(&work, "CUDA, in a graph", 9);
  CALL(cuGraphExecDestroy(ready));
  CALL(cuGraphDestroy(graph));
}

int main(void) {
  static char first[] = "CUDA, first thread", second[] = "CUDA, second thread";
  CUdevice device;
  pthread_t other;
  CALL(cuInit(0));
  CALL(cuDeviceGet(&device, 0));
  CALL(cuDevicePrimaryCtxRetain(&context, device));
  CALL(cuCtxSetCurrent(context));
  TRY(kernels_load(&kernels));

  CALL(pthread_create(&other, NULL, launchMany, second));
  launchMany(first);
  CALL(pthread_join(other, NULL));
  launchFromGraph();

  TRY(kernels_unload(kernels));
  CALL(cuDevicePrimaryCtxRelease(device));
  return 0;
}
