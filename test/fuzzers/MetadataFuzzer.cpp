// What is accepted can be written and read again, and gives a launch's C or an Error.
#include "runtime/cgen/Plan.h"
#include "runtime/support/Error.h"

#include <cassert>
#include <nlohmann/json.hpp>

using namespace tilec::runtime;

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  auto json = nlohmann::ordered_json::parse(data, data + size, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded())
    return -1;
  try {
    Metadata metadata = metadataFromJson(json);
    assert(toJson(metadataFromJson(toJson(metadata))) == toJson(metadata));
    for (const Kernel &kernel : metadata.kernels)
      c::planOf(kernel, /*isOpaque=*/false);
  } catch (const Error &) {
    return 0;
  }
  return 0;
}
