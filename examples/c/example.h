/* What the four programs share. Each runs ../scale.mlir on COUNT numbers, and checks them. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 5000, BYTES = COUNT * sizeof(float) };

static inline void stop(const char *what, const char *why) {
  fprintf(stderr, "%s: %s\n", what, why);
  exit(EXIT_FAILURE);
}

/* A call of the vendor's API. */
#define CALL(call) ((call) ? stop(#call, "failed") : (void)0)

/* A call of the launcher. */
#define TRY(call)                                                                                  \
  do {                                                                                             \
    kernels_status status = (call);                                                                \
    if (status.code != kernels_ok)                                                                 \
      stop(#call, status.message);                                                                 \
  } while (0)

static inline void fill(float *x) {
  int i;
  for (i = 0; i < COUNT; ++i)
    x[i] = (float)i;
}

static inline void check(const char *what, const float *x, float factor) {
  int i;
  for (i = 0; i < COUNT; ++i)
    if (x[i] != factor * (float)i)
      stop(what, "an element is wrong");
  printf("%s: all %d elements are right\n", what, COUNT);
}
