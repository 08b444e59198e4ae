// What is accepted can be written and read again.
#include "runtime/launch/Npy.h"
#include "runtime/support/Error.h"

#include <cassert>

using namespace tilec::runtime;

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  NpyArray array;
  try {
    array = parseNpy({data, size});
  } catch (const Error &) {
    return 0;
  }
  assert(parseNpy(serializeNpy(array)) == array);
  return 0;
}
