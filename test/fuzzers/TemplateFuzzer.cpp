// Every place that a diagnostic could point at lies in the source.
#include "driver/Template.h"

#include <cassert>

using namespace mlir::tile;

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  auto result = expandTemplate({data, size}, {{"A", "-9223372036854775808"}, {"B", ""}});
  if (auto *error = std::get_if<TemplateError>(&result)) {
    assert(error->offset <= size);
    return 0;
  }
  const Expansion &expansion = std::get<Expansion>(result);
  for (size_t offset = 0; offset <= expansion.text.size(); ++offset)
    assert(expansion.originalOffset(offset) <= size);
  return 0;
}
