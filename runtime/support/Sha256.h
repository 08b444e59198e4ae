// SHA-256, which ties an object to its metadata.
#pragma once

#include <string>
#include <string_view>

namespace tilec::runtime {

/// The digest of `bytes`, as 64 lower-case hexadecimal digits.
std::string sha256Hex(std::string_view bytes);

} // namespace tilec::runtime
