// Shorthands for throwing an Error. Apart from Error.h, so that the metadata does not need fmt.
#pragma once

#include "runtime/support/Error.h"

#include <fmt/format.h>
#include <string_view>

namespace tilec::runtime {

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args &&...args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

/// Runs `action`, and puts `subject` before the message of any Error that it throws.
template <typename Action>
auto concerning(std::string_view subject, Action action) {
  try {
    return action();
  } catch (const Error &error) {
    fail("{}: {}", subject, error.what());
  }
}

} // namespace tilec::runtime
