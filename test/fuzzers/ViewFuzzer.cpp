// An argument's text, as a view and as a scalar. A view stays within what it says that it reaches.
#include "runtime/launch/Scalar.h"
#include "runtime/launch/View.h"
#include "runtime/metadata/ElementType.h"
#include "runtime/support/Error.h"

#include <cassert>

using namespace tilec::runtime;

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  for (const char *type : {"i1", "i8", "index", "f8E4M3FN", "bf16", "f64"})
    try {
      parseScalar({data, size}, ElementType::named(type));
    } catch (const Error &) {
      continue;
    }
  try {
    constexpr int64_t most = 1 << 12;
    if (View view = View::parse({data, size}); view.reach() < most && view.elementCount() < most)
      assert(std::ssize(view.gather(std::string(view.reach(), 'x'), 1)) == view.elementCount());
  } catch (const Error &) {
    return 0;
  }
  return 0;
}
