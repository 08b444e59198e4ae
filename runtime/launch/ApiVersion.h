// The version of a device API.
#pragma once

#include "runtime/launch/View.h"
#include "runtime/support/Fail.h"

#include <compare>

namespace tilec::runtime {

struct ApiVersion {
  int64_t major = 0;
  int64_t minor = 0;

  static ApiVersion parse(std::string_view text) {
    size_t dot = text.find('.');
    return concerning("the metadata's api_version", [&] {
      if (dot == std::string_view::npos)
        fail("'{}' is not MAJOR.MINOR", text);
      return ApiVersion{parseExtent(text.substr(0, dot)), parseExtent(text.substr(dot + 1))};
    });
  }

  std::string str() const { return fmt::format("{}.{}", major, minor); }

  auto operator<=>(const ApiVersion &) const = default;
};

} // namespace tilec::runtime
