// The names that a launcher's function cannot have.
#pragma once

#include <string>

namespace tilec::runtime::c {

/// Whether C, C++ or a header that a launcher includes has a meaning for `name`, which is a prefix,
/// an underscore and more.
bool isReserved(const std::string &name);

} // namespace tilec::runtime::c
