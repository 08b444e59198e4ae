// Where each parameter's value comes from. tilec-run evaluates these expressions, and the C
// launcher's generator translates them. Each function throws an Error if the metadata contradicts
// itself.
#pragma once

#include "runtime/metadata/Metadata.h"

namespace tilec::runtime {

const Argument &memrefArgument(const Kernel &kernel, const std::string &name);
const Argument &scalarArgument(const Kernel &kernel, const std::string &name);

/// Checks that the argument and the dimension that `leaf` reads exist.
void checkLeaf(const Kernel &kernel, const Expression &leaf);

/// Checks that `parameter` has the size that its kind needs.
void checkSize(const Kernel &kernel, const Parameter &parameter);

/// The value of a pointer, a size, a stride or an offset. For a tensor map, its tensor's address.
Expression valueOf(const Kernel &kernel, const Parameter &parameter);

} // namespace tilec::runtime
