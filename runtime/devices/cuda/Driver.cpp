#include "runtime/devices/cuda/Driver.h"

#include "runtime/support/SharedLibrary.h"

namespace tilec::runtime::cuda {

Driver::Driver() {
  SharedLibrary library({"libcuda.so.1"},
                        "this object needs an NVIDIA GPU and its driver; compile with -t vulkan1.2 "
                        "to run the kernel without them");
#define TILEC_BIND(name, symbol, ...) library.bind(name, #symbol);
  TILEC_CUDA_CALLS(TILEC_BIND)
#undef TILEC_BIND
  check(init(0), "start CUDA");
}

void Driver::check(Result result, std::string_view action) const {
  if (result == success)
    return;
  const char *text = nullptr;
  getErrorString(result, &text);
  fail("cannot {}: {} (CUDA error {})", action, text ? text : "unknown error", result);
}

} // namespace tilec::runtime::cuda
